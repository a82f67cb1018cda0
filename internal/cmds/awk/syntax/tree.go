// Package syntax parses awk programs, in gawk's dialect.
package syntax

// Kind is the kind of a Node. The comments list its Args.
type Kind uint8

// The expressions, then the statements.
const (
	Number     Kind = iota // Num
	String                 // Text
	Regex                  // Text
	TypedRegex             // Text
	Global                 // Text, Slot
	Local                  // Text, Slot
	Field                  // index
	Index                  // array, subscripts...
	In                     // array, subscripts...
	Assign                 // target, value; Text is the operator before "=", if any
	PreStep                // target; Num is 1 or -1
	PostStep               // likewise
	Choice                 // condition, then, else
	And                    // left, right
	Or                     // left, right
	Not                    // operand
	Negate                 // operand
	Plus                   // operand
	Arithmetic             // left, right; Text is the operator
	Compare                // likewise
	Match                  // likewise
	Concat                 // parts...
	Call                   // arguments...; Text is the name
	Indirect               // variable, arguments...
	Builtin                // arguments...; Text is the name
	Getline                // target or nil, source or nil; Text is "", "<", "|" or "|&"
	list                   // several expressions in parentheses

	Block    // statements...
	Print    // destination or nil, values...; Text is "", ">", ">>", "|" or "|&"
	Printf   // likewise
	If       // condition, then, else or nil
	For      // start, condition and step, each or nil, body
	Do       // body, condition
	ForIn    // variable, array, body
	Switch   // value, cases...
	Case     // label or nil, body
	Break    //
	Continue //
	Next     //
	NextFile //
	Exit     // status or nil
	Return   // value or nil
	Delete   // array, subscripts...
)

// Node is an expression or a statement.
type Node struct {
	Kind     Kind
	Grouped  bool // it stood in parentheses
	Calls    bool // it contains a call of one of the program's functions
	Changes  bool // it may change a variable
	Height   int32
	Size     int32 // the nodes that it is made of
	Slot     int32
	Position Position
	Num      float64
	Text     string
	Args     []*Node
}

// Position is a line of one of the sources.
type Position struct{ Source, Line int32 }

// IsPlace reports whether n can be assigned to.
func (n *Node) IsPlace() bool { return n.Kind >= Global && n.Kind <= Index && !n.Grouped }

// Rule is a pattern, a range or neither, with an action.
type Rule struct {
	Pattern, Until *Node
	Action         *Node // nil prints the record
}

// Function is one that the program defines.
type Function struct {
	Params []string
	Body   *Node
}

// Source is one piece of program text.
type Source struct {
	Name string // "cmd. line", or that of a file
	Text string
}

// Program is a parsed program.
type Program struct {
	Sources                        []Source
	Begin, End, BeginFile, EndFile []*Node
	Rules                          []Rule
	Functions                      map[string]*Function
	Globals                        map[string]int32 // by name, their slots
	ReadsInput                     bool             // it has a getline from the main input
	Warnings                       []string
}

// Error is a mistake in a program.
type Error struct{ Message string }

func (e *Error) Error() string { return e.Message }

// Unsupported is the error for a feature of gawk that is lacking.
type Unsupported string

func (u Unsupported) Error() string { return string(u) + " is not supported" }

const many = 1 << 30

// arity gives the numbers of arguments that a built-in function takes.
func arity(name string) (least, most int, ok bool) {
	switch name {
	case "systime", "rand":
		return 0, 0, true
	case "length", "srand", "fflush":
		return 0, 1, true
	case "strftime":
		return 0, 3, true
	case "sin", "cos", "exp", "log", "sqrt", "int", "tolower", "toupper", "system", "strtonum", "compl", "isarray", "typeof", "mkbool":
		return 1, 1, true
	case "close", "mktime":
		return 1, 2, true
	case "asort", "asorti":
		return 1, 3, true
	case "sprintf":
		return 0, many, true
	case "atan2", "index", "lshift", "rshift":
		return 2, 2, true
	case "substr", "sub", "gsub", "match":
		return 2, 3, true
	case "split", "patsplit":
		return 2, 4, true
	case "and", "or", "xor":
		return 2, many, true
	case "gensub":
		return 3, 4, true
	}
	return 0, 0, false
}

// isExtension reports whether name is a function that POSIX lacks, which a
// program may use as a parameter.
func isExtension(name string) bool {
	switch name {
	case "systime", "strftime", "mktime", "strtonum", "compl", "isarray", "typeof", "mkbool", "asort", "asorti",
		"lshift", "rshift", "patsplit", "and", "or", "xor", "gensub":
		return true
	}
	return false
}

// IsReserved reports whether name is a keyword or a built-in function.
func IsReserved(name string) bool {
	_, _, builtin := arity(name)
	return builtin || isKeyword(name)
}

func isKeyword(name string) bool {
	switch name {
	case "BEGIN", "END", "BEGINFILE", "ENDFILE", "function", "func", "if", "else", "while", "for", "do", "break", "continue", "next",
		"nextfile", "exit", "return", "delete", "in", "getline", "print", "printf", "switch", "case", "default":
		return true
	}
	return false
}

// IsSpecial reports whether name is a variable that awk itself sets or reads.
func IsSpecial(name string) bool {
	switch name {
	case "NF", "NR", "FNR", "FS", "OFS", "RS", "ORS", "RT", "SUBSEP", "CONVFMT", "OFMT", "FILENAME", "RSTART", "RLENGTH",
		"ARGC", "ARGV", "ARGIND", "ENVIRON", "ERRNO", "FIELDWIDTHS", "FPAT", "IGNORECASE", "PROCINFO":
		return true
	}
	return false
}
