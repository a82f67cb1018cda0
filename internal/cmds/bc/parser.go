package bc

import (
	"bufio"
	"errors"
	"slices"
	"strings"
)

// flow is how a statement ended.
type flow int

const (
	flowOn flow = iota
	flowBreak
	flowContinue
	flowReturn
)

type statement func() flow

// syntaxError is the panic that abandons a line.
type syntaxError struct{}

// errQuit ends the command with status 0.
var errQuit = errors.New("quit")

// parser compiles a line at a time to closures over a machine.
type parser struct {
	lexer
	m          *machine
	source     string
	kind, text string // the next token, if kind is not empty
	spoiled    bool
	function   *function // being defined
	loops      int
	depth      int
	deepest    int
	// comparisons is how many POSIX allows in what remains of this expression.
	comparisons int
}

func newParser(m *machine, source string, input *bufio.Reader) *parser {
	p := &parser{m: m, source: source}
	p.lexer = lexer{input: input, meter: m.meter, line: 1, complain: p.report, extension: p.nonStandard}
	return p
}

func (p *parser) report(message string) {
	p.m.call.Stderr.Printf("%s %d: %s\n", p.source, p.line, message)
	p.spoiled = true
}

func (p *parser) nonStandard(message string) {
	if p.m.standard {
		p.report("Error: " + message)
	} else if p.m.warn {
		p.m.call.Stderr.Printf("%s %d: (Warning) %s\n", p.source, p.line, message)
	}
}

func (p *parser) look() string {
	if p.kind == "" {
		p.kind, p.text = p.next()
	}
	return p.kind
}

func (p *parser) advance() (kind string) {
	kind, p.kind = p.look(), ""
	return kind
}

func (p *parser) got(kind string) bool { return p.look() == kind && p.advance() == kind }

func (p *parser) expect(kind string) string {
	if !p.got(kind) {
		panic(syntaxError{})
	}
	return p.text
}

func (p *parser) enter() {
	p.depth++
	p.deepest = max(p.deepest, p.depth)
	must(p.meter.CheckDepth(p.depth))
}

func (p *parser) leave() { p.depth-- }

// run runs each line once it is whole.
func (p *parser) run() {
	for p.look() != tokenEnd {
		if line := p.compileLine(); line != nil && !p.spoiled {
			p.m.runLine(line)
		}
		p.meter.Release(p.charged)
		p.charged, p.spoiled = 0, false
	}
}

func (p *parser) compileLine() (line statement) {
	defer func() {
		if r := recover(); r == (syntaxError{}) {
			p.report("syntax error")
			for p.look() != tokenEnd && p.advance() != "\n" {
				continue
			}
		} else if r != nil {
			panic(r)
		}
	}()
	p.function, p.loops, p.depth = nil, 0, 0
	if p.got("define") {
		p.define()
		return nil
	}
	var statements []statement
	for !p.got("\n") {
		if !p.got(";") {
			statements = append(statements, p.statement())
			p.expectSeparator("\n")
		}
	}
	return sequence(statements)
}

func (p *parser) expectSeparator(closer string) {
	if next := p.look(); next != ";" && next != "\n" && next != closer {
		panic(syntaxError{})
	}
}

func sequence(statements []statement) statement {
	return func() flow {
		for _, s := range statements {
			if ended := s(); ended != flowOn {
				return ended
			}
		}
		return flowOn
	}
}

// block follows an opening brace.
func (p *parser) block() statement {
	var statements []statement
	for !p.got("}") {
		if !p.got(";") && !p.got("\n") {
			statements = append(statements, p.statement())
			p.expectSeparator("}")
		}
	}
	return sequence(statements)
}

func (p *parser) define() {
	f := &function{void: p.got("void")}
	f.name = p.expect(tokenName)
	target := p.m.symbol(f.name)
	target.function, p.function, p.deepest = nil, f, 0
	p.expect("(")
	if p.look() != ")" {
		f.parameters = p.locals(true)
	}
	p.expect(")")
	p.skipNewlines()
	p.expect("{")
	p.skipNewlines()
	if p.got("auto") {
		f.autos = p.locals(false)
		p.expectSeparator("\n")
	}
	seen := map[local]bool{}
	for _, l := range slices.Concat(f.parameters, f.autos) {
		if l.byReference = false; seen[l] {
			p.report("duplicate parameter or auto variable names")
		}
		seen[l] = true
	}
	f.body = p.block()
	if f.depth = p.deepest + 1; !p.spoiled {
		target.function, p.charged = f, 0
	}
}

func (p *parser) skipNewlines() {
	for p.got("\n") {
		continue
	}
}

func (p *parser) locals(parameters bool) (locals []local) {
	for more := true; more; more = p.got(",") {
		l := local{byReference: parameters && (p.got("*") || p.got("&"))}
		l.symbol = p.m.symbol(p.expect(tokenName))
		if l.isArray = l.byReference || p.look() == "["; l.isArray {
			p.expect("[")
			p.expect("]")
		}
		locals = append(locals, l)
	}
	return locals
}

func (p *parser) statement() statement {
	p.enter()
	defer p.leave()
	m := p.m
	switch {
	case p.got("{"):
		return p.block()
	case p.got(tokenString):
		text := p.text
		return func() flow { m.write(text); return flowOn }
	case p.got("print"):
		return p.print()
	case p.got("if"):
		return p.conditional()
	case p.got("while"):
		return p.loop(nil, p.condition(), nil)
	case p.got("for"):
		return p.forLoop()
	case p.look() == "break" || p.look() == "continue":
		return p.jump()
	case p.got("return"):
		return p.returning()
	case p.got("quit"):
		panic(stop{errQuit})
	case p.got("halt"):
		return func() flow { panic(stop{errQuit}) }
	case p.got("limits"):
		m.printLimits()
		return sequence(nil)
	case p.got("warranty"):
		panic(stop{m.call.Unsupported("warranty")})
	}
	e := p.expression(levelOr)
	return func() flow {
		if value := e.eval(); !e.assigns && (e.callee == nil || !e.callee.function.void) {
			m.print(value)
			m.write("\n")
		}
		return flowOn
	}
}

func (p *parser) print() statement {
	var items []statement
	for more, m := true, p.m; more; more = p.got(",") {
		if p.got(tokenString) {
			text := unescape(p.text)
			items = append(items, func() flow { m.write(text); return flowOn })
		} else {
			e := p.value(levelOr)
			items = append(items, func() flow { m.print(e()); return flowOn })
		}
	}
	return sequence(items)
}

// unescape drops an escape that it does not know.
func unescape(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] != '\\' {
			out.WriteByte(text[i])
		} else if i++; i < len(text) {
			if known := strings.IndexByte(`abfnqrt\`, text[i]); known >= 0 {
				out.WriteByte("\a\b\f\n\"\r\t\\"[known])
			}
		}
	}
	return out.String()
}

func (p *parser) condition() evaluator {
	p.expect("(")
	p.comparisons = 1
	e := p.value(levelOr)
	p.comparisons = 0
	p.expect(")")
	return e
}

func (p *parser) body() statement {
	p.got("\n")
	if next := p.look(); next == ";" || next == "\n" {
		panic(syntaxError{})
	}
	return p.statement()
}

func (p *parser) conditional() statement {
	test, then, otherwise := p.condition(), p.body(), sequence(nil)
	if p.got("else") {
		otherwise = p.body()
	}
	return func() flow {
		if test().sign() != 0 {
			return then()
		}
		return otherwise()
	}
}

func (p *parser) forLoop() statement {
	var parts [3]evaluator
	p.expect("(")
	for i, closer := range [...]string{";", ";", ")"} {
		if p.comparisons = i % 2; p.look() == closer {
			p.nonStandard("Missing expression in for statement")
		} else {
			parts[i] = p.expression(levelOr).eval
		}
		p.expect(closer)
	}
	return p.loop(parts[0], parts[1], parts[2])
}

func (p *parser) loop(start, test, step evaluator) statement {
	p.loops++
	body, m := p.body(), p.m
	p.loops--
	return func() flow {
		for before := start; ; before = step {
			must(m.meter.Work(20))
			if before != nil {
				before()
			}
			if test != nil && test().sign() == 0 {
				return flowOn
			}
			switch body() {
			case flowBreak:
				return flowOn
			case flowReturn:
				return flowReturn
			default:
			}
		}
	}
}

func (p *parser) jump() statement {
	ended, message := flowBreak, "Break outside a for/while"
	if p.advance() == "continue" {
		ended, message = flowContinue, "Continue outside a for"
	}
	if p.loops == 0 {
		p.report(message)
	}
	return func() flow { return ended }
}

func (p *parser) returning() statement {
	m, result := p.m, func() number { return number{} }
	if p.function == nil {
		p.report("Return outside of a function.")
	}
	if next := p.look(); next != ";" && next != "\n" && next != "}" && next != "else" {
		if next != "(" {
			p.nonStandard("return expression requires parenthesis")
		}
		if p.function != nil && p.function.void {
			p.report("Return expression in a void function.")
		}
		result = p.value(levelOr)
	}
	return func() flow {
		m.result = result()
		return flowReturn
	}
}
