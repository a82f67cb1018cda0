package sed

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/regex"
)

type syntaxError string

func (e syntaxError) Error() string { return string(e) }

// parseFailure carries an error from where the parser meets it to parse.
type parseFailure struct{ err error }

const endOfScript = -1

type parser struct {
	*editor
	source
	pos        int
	expression int // the number of this -e
	code       []instruction
	blocks     []int // the open braces
	labels     map[string]int
	pending    *strings.Builder // text of the last command, to be continued by the next source
}

func parse(e *editor, sources []source) (program []instruction, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case parseFailure:
			err = r.err
		default:
			panic(r)
		}
	}()
	if first := sources[0].text; first == "#n" || strings.HasPrefix(first, "#n\n") {
		e.quiet = true
	}
	p := &parser{editor: e}
	for _, p.source = range sources {
		if p.pos = 0; p.file == "" {
			p.expression++
		}
		p.check(e.call.Meter.Reserve(2 * len(p.text)))
		p.check(e.call.Meter.Work(10 * len(p.text)))
		p.commands()
	}
	p.finish()
	return p.code, nil
}

func (p *parser) check(err error) {
	if syntax, ok := errors.AsType[*regex.SyntaxError](err); ok && strings.HasPrefix(syntax.Message, "character class syntax") {
		p.check(p.call.Fatal(badOutput, "%v", syntax))
	} else if ok {
		p.fail("%v", syntax)
	} else if err != nil {
		panic(parseFailure{err})
	}
}

func (p *parser) fail(format string, args ...any) {
	place := fmt.Sprintf("-e expression #%d, char %d", p.expression, min(p.pos, len(p.text)))
	if p.file != "" {
		place = fmt.Sprintf("file %s line %d", p.file, strings.Count(p.text[:min(p.pos, len(p.text))], "\n")+1)
	}
	p.check(syntaxError(place + ": " + fmt.Sprintf(format, args...)))
}

// next reads a byte. Reading past the end still moves, so that pos-- undoes it.
func (p *parser) next() int {
	if p.pos++; p.pos > len(p.text) {
		return endOfScript
	}
	return int(p.text[p.pos-1])
}

func (p *parser) skip(set string) {
	for p.pos < len(p.text) && strings.IndexByte(set, p.text[p.pos]) >= 0 {
		p.pos++
	}
}

func (p *parser) nextNonBlank() int {
	p.skip(" \t")
	return p.next()
}

func (p *parser) eat(c int) bool {
	if p.nextNonBlank() != c {
		p.pos--
		return false
	}
	return true
}

// upTo reads up to the first byte of set.
func (p *parser) upTo(set string) string {
	rest := p.text[min(p.pos, len(p.text)):]
	if n := strings.IndexAny(rest, set); n >= 0 {
		rest = rest[:n]
	}
	p.pos += len(rest)
	return rest
}

func (p *parser) integer() (n int64, ok bool) {
	for p.skip(" \t"); p.pos < len(p.text) && isDigit(int(p.text[p.pos])); p.pos++ {
		n, ok = min(n, math.MaxInt64/40)*10+int64(p.text[p.pos]-'0'), true
	}
	return n, ok
}

func isDigit(c int) bool { return '0' <= c && c <= '9' }

func (p *parser) commands() {
	if p.pending != nil {
		p.continueText(&p.code[len(p.code)-1])
	}
	for p.skip("; \t\n\v\f\r"); p.pos < len(p.text); p.skip("; \t\n\v\f\r") {
		in := instruction{number: -1}
		p.addresses(&in)
		if !p.command(&in) {
			continue
		}
		var err error
		p.code, err = budget.Grow(p.call.Meter, p.code, 1, instructionBytes)
		p.check(err)
		p.code = append(p.code, in)
	}
}

func (p *parser) finish() {
	if len(p.blocks) > 0 {
		p.pos = 0
		p.fail("unmatched `{'")
	}
	if p.pending != nil {
		p.code[len(p.code)-1].text = p.pending.String()
	}
	for i := range p.code {
		if in := &p.code[i]; in.name == 'b' || in.name == 't' || in.name == 'T' {
			var ok bool
			if in.number, ok = p.labels[in.text]; in.text == "" {
				in.number = len(p.code)
			} else if !ok {
				p.check(p.call.Fatal(badOutput, "can't find label for jump to `%s'", in.text))
			}
		}
	}
	rewind(p.code)
}

func (p *parser) addresses(in *instruction) {
	if in.from = p.address(); in.from.kind >= afterLines {
		p.fail("invalid usage of +N or ~N as first address")
	}
	if in.from.kind != noAddress && p.eat(',') {
		if in.to = p.address(); in.to.kind == noAddress {
			p.pos++
			p.fail("unexpected `,'")
		}
	}
	if in.from.kind == atLine && in.from.line == 0 {
		prepends := p.nextNonBlank() == 'r' && in.to.kind == noAddress
		if !prepends && in.to.kind != atMatch || p.posix {
			p.fail("invalid usage of line address 0")
		}
		p.pos--
	}
	if in.negated = p.eat('!'); in.negated && p.eat('!') {
		p.fail("multiple `!'s")
	}
}

func (p *parser) address() (a address) {
	switch c := p.nextNonBlank(); {
	case c == '/' || c == '\\':
		if c == '\\' {
			c = p.next()
		}
		pattern := p.delimited(c, true, "unterminated address regex")
		var flags regex.Flags
		for !p.posix {
			if p.eat('I') {
				flags |= regex.IgnoreCase
			} else if p.eat('M') {
				flags |= regex.Multiline
			} else {
				break
			}
		}
		return address{kind: atMatch, matcher: p.compile(pattern, flags)}
	case isDigit(c):
		p.pos--
		a.kind = atLine
		if a.line, _ = p.integer(); !p.posix && p.eat('~') {
			if a.step, _ = p.integer(); a.step > 0 {
				a.kind = everyStep
			}
		}
	case (c == '+' || c == '~') && !p.posix:
		if a.step, _ = p.integer(); c == '+' || a.step == 0 {
			a.kind = afterLines
		} else {
			a.kind = atMultiple
		}
	case c == '$':
		a.kind = atLastLine
	default:
		p.pos--
	}
	return a
}

func (p *parser) compile(pattern string, flags regex.Flags) *regex.Matcher {
	if pattern == "" {
		if flags != 0 {
			p.fail("cannot specify modifiers on empty regexp")
		}
		return nil
	}
	if pattern = p.unescape(pattern, inRegex); seeksBytes(pattern) {
		flags |= regex.Bytes
	}
	re, err := regex.Compile(p.call.Meter, pattern, p.flags|flags)
	p.check(err)
	matcher := re.Matcher(p.call.Meter)
	p.matchers = append(p.matchers, matcher)
	p.check(matcher.Charge())
	return matcher
}

// seeksBytes reports whether a pattern has a stray byte, which GNU sed finds even
// inside a character, and nothing else that must match a whole character.
func seeksBytes(pattern string) bool {
	if utf8.ValidString(pattern) || strings.ContainsFunc(pattern, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError }) {
		return false
	}
	for i := 0; i < len(pattern); i++ {
		if c := pattern[i]; c == '.' || c == '[' {
			return false
		} else if c == '\\' && i+1 < len(pattern) {
			if i++; strings.IndexByte("wWsSbB<>", pattern[i]) >= 0 {
				return false
			}
		}
	}
	return true
}

// command reads what follows the addresses, and reports whether it is code.
func (p *parser) command(in *instruction) bool {
	c := p.nextNonBlank()
	in.name = byte(c)
	if p.posix && strings.IndexByte("eFvzLQTRW", in.name) >= 0 {
		p.fail("unknown command: `%c'", c)
	}
	if in.to.kind != noAddress && (c == 'q' || c == 'Q' || p.posix && strings.IndexByte("ail=r", in.name) >= 0) {
		p.fail("command only uses one address")
	}
	switch c {
	case '#', ':', '}', 'v':
		p.directive(in)
		return false
	case '{':
		p.blocks = append(p.blocks, len(p.code))
	case 'a', 'i', 'c', 'e':
		p.textCommand(in)
	case 'b', 't', 'T':
		in.text = p.label()
	case 'l', 'q', 'Q':
		if n, ok := p.integer(); ok {
			in.number = int(min(n, math.MaxInt32))
		}
		p.endCommand()
	case '=', 'd', 'D', 'F', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z':
		p.endCommand()
	case 'r', 'R':
		in.text = p.fileName()
	case 'w', 'W':
		in.output = p.outputFile()
	case 's':
		p.substitution(in)
	case 'y':
		p.transliteration(in)
	case endOfScript:
		p.fail("missing command")
	default:
		p.fail("unknown command: `%c'", c)
	}
	return true
}

// directive reads a command that leaves no instruction.
func (p *parser) directive(in *instruction) {
	addressed := in.from.kind != noAddress
	switch {
	case in.name == 'v':
		if p.label() > "4.9" {
			p.fail("expected newer version of sed")
		}
	case in.name == '#' && addressed:
		p.fail("comments don't accept any addresses")
	case in.name == '#':
		p.upTo("\n")
	case in.name == ':' && addressed:
		p.fail(": doesn't want any addresses")
	case in.name == ':':
		name := p.label()
		if name == "" {
			p.fail(`":" lacks a label`)
		}
		if p.check(p.call.Meter.Reserve(64)); p.labels == nil {
			p.labels = map[string]int{}
		}
		p.labels[name] = len(p.code)
	case len(p.blocks) == 0:
		p.fail("unexpected `}'")
	case addressed:
		p.fail("`}' doesn't want any addresses")
	default:
		p.endCommand()
		last := len(p.blocks) - 1
		p.code[p.blocks[last]].number, p.blocks = len(p.code), p.blocks[:last]
	}
}

func (p *parser) endCommand() {
	switch p.nextNonBlank() {
	case '}', '#':
		p.pos--
	case endOfScript, '\n', ';':
	default:
		p.fail("extra characters after command")
	}
}

func (p *parser) label() string {
	p.skip(" \t")
	return p.upTo(" \t\n;}#")
}

func (p *parser) refuseInSandbox() {
	if p.sandbox {
		p.fail("e/r/w commands disabled in sandbox mode")
	}
}

func (p *parser) fileName() string {
	p.refuseInSandbox()
	p.skip(" \t")
	name := p.upTo("\n")
	if name == "" {
		p.fail("missing filename in r/R/w/W commands")
	}
	return name
}

func (p *parser) outputFile() *output {
	o, err := p.openOutput(p.fileName())
	p.check(err)
	return o
}

func (p *parser) textCommand(in *instruction) {
	const expected = "expected \\ after `a', `c' or `i'"
	c := p.nextNonBlank()
	if in.name == 'e' {
		if p.refuseInSandbox(); c == endOfScript || c == '\n' {
			return
		}
	}
	if c == endOfScript || c != '\\' && p.posix {
		p.fail(expected)
	}
	p.pending = new(strings.Builder)
	if c != '\\' {
		p.pos--
	} else if c = p.next(); c == endOfScript {
		return
	} else if c != '\n' {
		p.pending.WriteByte(byte(c))
	}
	p.continueText(in)
}

func (p *parser) continueText(in *instruction) {
	for {
		p.pending.WriteString(p.upTo("\\\n"))
		if p.next() != '\\' {
			break
		}
		c := p.next()
		if c == endOfScript {
			p.pending.WriteByte('\n')
			return
		}
		p.pending.Write([]byte{'\\', byte(c)})
	}
	in.text, p.pending = p.unescape(p.pending.String(), inText)+"\n", nil
}
