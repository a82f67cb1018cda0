package ast

// List is statements run in order.
type List []*Stmt

// Stmt is a command with its redirections.
type Stmt struct {
	Command    Command
	Redirects  []*Redirect
	Line       int
	Background bool
}

// Redirect is one redirection.
type Redirect struct {
	Op       string // as written, such as ">>" or "<<-"
	FD       int    // -1 if none was written
	Variable string // the name in {name}>file
	Target   *Word  // or the delimiter of a here-document
	Body     *Word  // of a here-document
}

// Command is any command.
type Command interface{ command() }

// Simple is assignments and words.
type Simple struct{ Assigns, Words []*Word }

// Pipeline has several stages, or one that is negated or timed.
type Pipeline struct {
	Stages                   []*Stmt
	Negated, Timed, Portable bool
}

// AndOr is pipelines joined by && and ||. Or[i] comes before Stmts[i+1].
type AndOr struct {
	Stmts []*Stmt
	Or    []bool
}

// Group is { ...; }.
type Group struct{ Body List }

// Subshell is ( ... ).
type Subshell struct{ Body List }

// If has a branch for if and for each elif.
type If struct {
	Branches []Branch
	Else     List
}

// Branch is a condition and what it guards.
type Branch struct{ Condition, Body List }

// While is a while or until loop.
type While struct {
	Branch
	Until bool
}

// For is a for or select loop.
type For struct {
	Name   string
	Words  []*Word // "$@" if there was no list
	Body   List
	Select bool
}

// ArithFor is for ((init; condition; step)).
type ArithFor struct {
	Init, Condition, Step *Word
	Body                  List
}

// Case is a case command.
type Case struct {
	Subject *Word
	Items   []CaseItem
}

// CaseItem is one arm of a case command.
type CaseItem struct {
	Patterns []*Word
	Body     List
	End      string // ";;", ";&" or ";;&"
}

// Function defines a function.
type Function struct {
	Name *Word
	Body *Stmt
	Cost Cost
}

// Cost is what it takes to keep and to run a piece of code.
type Cost struct {
	Bytes   int // of its tree and its compiled form
	Nesting int
}

// Coproc starts a coprocess.
type Coproc struct {
	Name string
	Body *Stmt
}

// Test is [[ ... ]], or a part of it. Op is "&&", "||", "!" or "(" with Tests,
// and a unary or binary operator with Words. A lone word has the operator "-n".
type Test struct {
	Op    string
	Tests []*Test
	Words []*Word
}

func (*Simple) command()   {}
func (*Pipeline) command() {}
func (*AndOr) command()    {}
func (*Group) command()    {}
func (*Subshell) command() {}
func (*If) command()       {}
func (*While) command()    {}
func (*For) command()      {}
func (*ArithFor) command() {}
func (*Case) command()     {}
func (*Function) command() {}
func (*Coproc) command()   {}
func (*Test) command()     {}
func (*Arith) command()    {}
