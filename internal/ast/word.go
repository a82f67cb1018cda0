// Package ast is the shell's syntax tree, and prints it as bash does.
package ast

// Word is one word of a command.
type Word struct {
	Parts []Part
	Text  string // as written
	// Braces are the offsets in Text of the unquoted "{", "," and "}", from the first "{".
	Braces []int
	// Assign is set if the word has the form of an assignment.
	Assign *Assign
}

// Literal returns the word's text if it has no quotes and no expansions.
func (w *Word) Literal() (string, bool) {
	text := ""
	for _, part := range w.Parts {
		literal, ok := part.(Literal)
		if !ok {
			return "", false
		}
		text += string(literal)
	}
	return text, true
}

// Assign is name=value, name[subscript]+=value or name=(elements). In an
// element of the form [subscript]=value, the name is empty.
type Assign struct {
	Name      string
	Subscript *Word
	Append    bool
	Value     *Word
	Array     *Array // the value, if it is all in parentheses
}

// Part is a piece of a word.
type Part interface{ part() }

// Literal is unquoted text.
type Literal string

// Quoted is text in single quotes, after a backslash, or in double quotes.
type Quoted struct {
	Text  string
	Quote byte // the quote or backslash that came before it, or 0 inside double quotes
}

// DoubleQuoted is "...".
type DoubleQuoted struct{ Parts []Part }

// Param is $name or ${...}.
type Param struct {
	Name      string
	Subscript *Word
	Length    bool // ${#name}
	Indirect  bool // ${!name}
	// Op is the operator as written, such as ":-", "##", "/#", ":" or "@Q".
	// It is "*" or "@" in ${!prefix*} and ${!prefix@}.
	Op       string
	Operands [2]*Word
	Braced   bool
}

// Substitution is $(...).
type Substitution struct{ Body List }

// Backquoted is `...`, which is parsed only when it runs.
type Backquoted struct {
	Source string
	Line   int
}

// Process is <(...) or >(...).
type Process struct {
	Body   List
	Output bool
}

// Arith is $((...)) as a part, and ((...)) as a command.
type Arith struct{ Expr *Word }

// Array is the parenthesised value of an assignment.
type Array struct{ Elements []*Word }

// Bad is an expansion that fails when it is reached.
type Bad struct{ Message string }

func (Literal) part()       {}
func (*Quoted) part()       {}
func (*DoubleQuoted) part() {}
func (*Param) part()        {}
func (*Substitution) part() {}
func (*Backquoted) part()   {}
func (*Process) part()      {}
func (*Arith) part()        {}
func (*Array) part()        {}
func (*Bad) part()          {}

// IsName reports whether s is a valid name for a variable.
func IsName(s string) bool { return s != "" && NameLength(s) == len(s) }

// NameLength is the length of the name that starts s.
func NameLength(s string) int {
	for i := range len(s) {
		if b := s[i]; b != '_' && (b|0x20 < 'a' || b|0x20 > 'z') && (i == 0 || b < '0' || b > '9') {
			return i
		}
	}
	return len(s)
}
