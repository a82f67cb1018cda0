package sed

import "github.com/whelk-sh/whelk/internal/regex"

type addressKind uint8

const (
	noAddress  addressKind = iota
	atLine                 // N
	everyStep              // N~STEP
	atLastLine             // $
	atMatch                // /RE/
	afterLines             // +STEP, ending a range
	atMultiple             // ~STEP, ending a range
)

type address struct {
	kind       addressKind
	line, step int64
	matcher    *regex.Matcher // nil stands for the last one used
}

type rangeState uint8

const (
	rangeWaiting rangeState = iota
	rangeOpen
	rangeClosed
)

// instruction is one command of the script.
type instruction struct {
	name     byte
	negated  bool
	state    rangeState
	from, to address
	text     string // of a, i, c and e; the file of r and R; the label of a jump
	number   int    // of l, q and Q, or -1; where a jump or a skipped block leads
	subst    *substitution
	table    *transliteration
	output   *output
}

const instructionBytes = 160

type substitution struct {
	matcher     *regex.Matcher // nil stands for the last one used
	pieces      []piece
	usesGroups  bool
	global      bool
	execute     bool
	prints      bool
	printsFirst bool // p came before e
	occurrence  int
}

// piece is part of a replacement.
type piece struct {
	text   string
	group  int  // -1 for text
	casing byte // the letter of \L, \U, \E, \l or \u, in a piece of its own
}

// transliteration maps characters: in narrow if both are bytes, else in wide.
type transliteration struct {
	narrow [256]byte
	wide   map[string]string
}

// rewind puts every range as it is before the first line.
func rewind(program []instruction) {
	for i := range program {
		in := &program[i]
		if in.state = rangeWaiting; in.from.kind == atLine && in.from.line == 0 {
			in.state = rangeOpen
		}
	}
}
