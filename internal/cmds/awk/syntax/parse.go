package syntax

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/budget"
)

// nodeBytes is what a node costs, along with the code that is made from it.
const nodeBytes = 256

// Includer returns the source that an @include names. One with no name is skipped.
type Includer func(name string) (Source, error)

// reading is the parser's place in one source.
type reading struct {
	src string
	pos int
	at  Position
	tok token
}

type parser struct {
	*Program
	reading
	meter   *budget.Meter
	include Includer
	warned  [256]bool
	depth   int

	context         string // the keyword of the rule or function being read
	params          map[string]int32
	loops, switches int
	inPrint         bool // > and | redirect
}

type failure struct{ err error }

// Parse reads a program. Its error is an [*Error], an [Unsupported], the
// includer's or the budget's. The program stays charged to m.
func Parse(m *budget.Meter, sources []Source, include Includer) (program *Program, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	p := &parser{Program: &Program{Globals: map[string]int32{}}, meter: m, include: include}
	for _, source := range sources {
		p.source(source)
	}
	for name, f := range p.Functions {
		if p.isGlobal(name) {
			p.at = f.Body.Position
			p.fail("function `%s' called with space between name and `(',\nor used as a variable or an array", name)
		}
	}
	return p.Program, nil
}

// Where names a position as gawk does in messages.
func (p *Program) Where(at Position) string {
	return fmt.Sprintf("%s:%d:", p.Sources[at.Source].Name, at.Line)
}

func (p *parser) check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func (p *parser) fail(format string, args ...any) {
	p.check(&Error{p.Where(p.at) + " error: " + fmt.Sprintf(format, args...)})
}

// failAtToken shows the line, and under it a mark at the current token.
func (p *parser) failAtToken(message string) {
	const longest = 200
	start := max(strings.LastIndexByte(p.src[:p.tok.start], '\n')+1, p.tok.start-longest)
	line, _, _ := strings.Cut(p.src[start:min(len(p.src), start+2*longest)], "\n")
	where := p.Where(p.at)
	p.check(&Error{fmt.Sprintf("%s %s\n%s %*s^ %s", where, line, where, p.tok.start-start, "", message)})
}

func (p *parser) unexpected() {
	if p.tok.kind == endOfSource || p.is("\n") {
		p.failAtToken("unexpected newline or end of string")
	}
	p.failAtToken("syntax error")
}

func (p *parser) is(s string) bool { return p.tok.kind == symbol && p.tok.text == s }

func (p *parser) eat(s string) bool {
	found := p.is(s)
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(s string) {
	if !p.eat(s) {
		p.unexpected()
	}
}

func (p *parser) skipNewlines() {
	for p.is("\n") {
		p.advance()
	}
}

func (p *parser) skipTerminators() {
	for p.is("\n") || p.is(";") {
		p.advance()
	}
}

// nest guards a recursion; the caller defers what it returns.
func (p *parser) nest() *parser {
	p.depth++
	p.check(p.meter.CheckDepth(p.depth / 2))
	return p
}

func (p *parser) unnest() { p.depth-- }

func (p *parser) node(kind Kind, text string, args ...*Node) *Node {
	p.check(p.meter.Reserve(nodeBytes))
	p.check(p.meter.Work(nodeBytes))
	n := &Node{Kind: kind, Text: text, Args: args, Position: p.at, Size: 1, Calls: kind == Call || kind == Indirect}
	n.Changes = n.Calls || kind == Assign || kind == PreStep || kind == PostStep || kind == Getline
	for _, arg := range args {
		if arg == nil {
			continue
		} else if arg.Kind == list {
			p.unexpected()
		}
		n.Height, n.Size = max(n.Height, arg.Height+1), n.Size+arg.Size
		n.Calls, n.Changes = n.Calls || arg.Calls, n.Changes || arg.Changes
	}
	// A long sum is a tall tree, though it nests nothing.
	p.check(p.meter.CheckDepth(int(n.Height) / 10))
	return n
}

func (p *parser) source(s Source) {
	defer p.nest().unnest()
	outer := p.reading
	p.check(p.meter.Reserve(len(s.Text)))
	p.check(p.meter.Work(4 * len(s.Text)))
	p.reading = reading{src: s.Text, at: Position{int32(len(p.Sources)), 1}}
	p.Sources = append(p.Sources, s)
	p.advance()
	for p.skipNewlines(); p.tok.kind != endOfSource; p.skipNewlines() {
		p.item()
		p.skipNewlines()
		p.eat(";")
	}
	p.reading = outer
}

func (p *parser) item() {
	p.context, p.params = "", nil
	switch {
	case p.is("function") || p.is("func"):
		p.function()
	case p.is("BEGIN"):
		p.Begin = append(p.Begin, p.specialRule())
	case p.is("END"):
		p.End = append(p.End, p.specialRule())
	case p.is("BEGINFILE"):
		p.BeginFile = append(p.BeginFile, p.specialRule())
	case p.is("ENDFILE"):
		p.EndFile = append(p.EndFile, p.specialRule())
	case p.is("@") && p.directive():
	default:
		p.rule()
	}
}

func (p *parser) directive() bool {
	word := p.src[p.pos:][:NameLength(p.src[p.pos:])]
	if word == "load" || word == "namespace" {
		p.check(Unsupported("@" + word))
	} else if word != "include" {
		return false
	}
	p.advance()
	if p.advance(); p.tok.kind != text {
		p.unexpected()
	}
	s, err := p.include(p.advance())
	p.check(err)
	if s.Name != "" && !slices.ContainsFunc(p.Sources, func(seen Source) bool { return seen.Name == s.Name }) {
		p.source(s)
	}
	return true
}

func (p *parser) specialRule() *Node {
	if p.context = p.advance(); !p.is("{") {
		p.fail("%s blocks must have an action part", p.context)
	}
	return p.block()
}

func (p *parser) rule() {
	var r Rule
	if !p.is("{") {
		if r.Pattern = p.single(); p.eat(",") {
			p.skipNewlines()
			r.Until = p.single()
		}
	}
	if p.is("{") {
		r.Action = p.block()
	} else if !p.is("\n") && !p.is(";") && p.tok.kind != endOfSource {
		p.unexpected()
	}
	p.Rules = append(p.Rules, r)
}

func (p *parser) identifier() string {
	if p.tok.kind != name && p.tok.kind != callName {
		p.unexpected()
	}
	return p.advance()
}

func (p *parser) function() {
	p.advance()
	id, f := p.identifier(), new(Function)
	switch {
	case IsReserved(id):
		p.fail("`%s' is a built-in function, it cannot be redefined", id)
	case p.Functions[id] != nil || IsSpecial(id):
		p.fail("function name `%s' previously defined", id)
	case p.Functions == nil:
		p.Functions = map[string]*Function{}
	}
	p.context, p.params, p.Functions[id] = "function", map[string]int32{}, f
	for p.expect("("); !p.eat(")"); {
		if len(f.Params) > 0 {
			p.expect(",")
			p.skipNewlines()
		}
		param := p.identifier()
		if _, seen := p.params[param]; seen || param == id || IsSpecial(param) || IsReserved(param) && !isExtension(param) {
			p.fail("function `%s': cannot use `%s' as a parameter name", id, param)
		}
		p.check(p.meter.Reserve(64))
		p.params[param], f.Params = int32(len(f.Params)), append(f.Params, param)
	}
	p.skipNewlines()
	f.Body = p.block()
}
