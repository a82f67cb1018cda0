package find

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/dates"
	"github.com/whelk-sh/whelk/internal/filetree"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// The memory and the work charged for each word of an expression.
const (
	wordSize = 200
	wordCost = 10
)

// parser compiles an expression. After an error it consumes nothing more.
type parser struct {
	*finder
	rest  []string
	roots []string
	last  string // the word consumed last
	depth int

	origin                                        time.Time // from when ages are measured
	regexType                                     string
	outputs                                       map[string]*command.Output
	hasAction, prunes, deletes, saidDepth, listed bool
}

func always(*filetree.Entry) bool { return true }

func (p *parser) parse() error {
	p.cost, p.expression = wordCost*len(p.rest), always
	if !p.check(p.Call.Meter.Reserve(wordSize * len(p.rest))) {
		return p.err
	}
	if len(p.rest) > 0 {
		p.expression = p.list()
	}
	switch {
	case p.peek() == ")":
		p.fail("you have too many ')'")
	case p.deletes && p.prunes && !p.saidDepth:
		p.fail("The -delete action automatically turns on -depth, but -prune does nothing when -depth is in effect.  " +
			"If you want to carry on anyway, just explicitly use the -depth option.")
	case !p.hasAction:
		p.expression = p.join([]predicate{p.expression, p.printName(p.Call.Stdout, '\n')}, false)
	}
	if len(p.roots) == 0 && !p.listed {
		p.roots = []string{"."}
	}
	return p.err
}

func (p *parser) fail(format string, args ...any) predicate {
	if p.err == nil {
		p.err = p.Call.Fatal(1, format, args...)
	}
	return always
}

func (p *parser) peek() string {
	if len(p.rest) == 0 || p.err != nil {
		return ""
	}
	return p.rest[0]
}

func (p *parser) more() bool { return len(p.rest) > 0 && p.err == nil }

func (p *parser) accept(words ...string) bool {
	if !p.more() || !slices.Contains(words, p.rest[0]) {
		return false
	}
	p.last, p.rest = p.rest[0], p.rest[1:]
	return true
}

// argument returns the next word, which the primary called name needs.
func (p *parser) argument(name string) string {
	if !p.more() {
		p.fail("missing argument to `%s'", name)
		return ""
	}
	word := p.rest[0]
	p.rest = p.rest[1:]
	return word
}

// join evaluates parts until one gives decisive.
func (p *parser) join(parts []predicate, decisive bool) predicate {
	if len(parts) == 1 {
		return parts[0]
	}
	f := p.finder
	return func(e *filetree.Entry) bool {
		for _, part := range parts {
			if part(e) == decisive || f.err != nil {
				return decisive
			}
		}
		return !decisive
	}
}

func (p *parser) list() predicate {
	var parts []predicate
	for {
		part := p.alternatives()
		if !p.accept(",") {
			return p.join(append(parts, part), false)
		}
		parts = append(parts, func(e *filetree.Entry) bool { part(e); return true })
	}
}

func (p *parser) alternatives() predicate {
	parts := []predicate{p.conjunction()}
	for p.accept("-o", "-or") {
		parts = append(parts, p.conjunction())
	}
	return p.join(parts, true)
}

func (p *parser) conjunction() predicate {
	parts := []predicate{p.unary()}
	for p.accept("-a", "-and") || p.more() && !slices.Contains([]string{"-o", "-or", ",", ")"}, p.peek()) {
		parts = append(parts, p.unary())
	}
	return p.join(parts, false)
}

func (p *parser) unary() predicate {
	p.depth++
	defer func() { p.depth-- }()
	switch word := p.peek(); {
	case !p.check(p.Call.Meter.CheckDepth(p.depth)):
		return always
	case !p.more() && p.last == "(":
		return p.fail("invalid expression; expected to find a ')' but didn't see one. Perhaps you need an extra predicate after '('")
	case !p.more():
		return p.fail("expected an expression after '%s'", p.last)
	case word == ")" && p.last == "(":
		return p.fail("invalid expression; empty parentheses are not allowed.")
	case word == ")":
		return p.fail("expected an expression between '%s' and ')'", p.last)
	case p.accept("-o", "-or", "-a", "-and", ","):
		return p.fail("invalid expression; you have used a binary operator '%s' with nothing before it.", word)
	case p.accept("!", "-not"):
		inner := p.unary()
		return func(e *filetree.Entry) bool { return !inner(e) }
	case p.accept("("):
		inner := p.list()
		if !p.accept(")") {
			p.fail("invalid expression; I was expecting to find a ')' somewhere but did not see one.")
		}
		return inner
	}
	return p.primary()
}

func (p *parser) primary() predicate {
	previous, name := p.last, p.argument("")
	p.last = name
	if !startsExpression(name) {
		p.fail("paths must precede expression: `%s'", name)
		if p.Call.FS.Access(name, 0) == nil {
			p.Call.Warn("possible unquoted pattern after predicate `%s'?", previous)
		}
		return always
	}
	for _, family := range [...]func(string) predicate{p.nameTest, p.typeTest, p.action, p.timeTest, p.attributeTest, p.option} {
		if compiled := family(name); compiled != nil {
			return compiled
		}
	}
	return p.fail("unknown predicate `%s'", name)
}

func (p *parser) option(name string) predicate {
	switch name {
	case "-maxdepth":
		p.maxDepth = p.levels(name)
	case "-mindepth":
		p.minDepth = p.levels(name)
	case "-depth", "-d":
		p.depthFirst, p.saidDepth = true, true
	case "-follow":
		p.Follow = filetree.Always
	case "-mount", "-xdev":
		p.oneDevice = true
	case "-daystart":
		year, month, day := p.now.In(p.timeZone()).Date()
		p.origin = time.Date(year, month, day+1, 0, 0, 0, 0, p.timeZone())
	case "-regextype":
		p.regexType = p.argument(name)
		p.regexFlags()
	case "-ignore_readdir_race", "-noignore_readdir_race":
		p.ignoreRace = name[1] == 'i'
	case "-files0-from":
		p.readRoots(p.argument(name))
	case "-help", "--help":
		p.Call.Stdout.Print(usage)
		p.check(command.Exit(0))
	case "-version", "--version":
		p.Call.Stdout.Print("find (whelk, in the manner of GNU findutils) 4.9\n")
		p.check(command.Exit(0))
	case "-context":
		p.fail("invalid predicate -context: SELinux is not enabled.")
	case "-noleaf", "-warn", "-nowarn":
	default:
		return nil
	}
	return always
}

func (f *finder) timeZone() *time.Location {
	if f.zone == nil {
		f.zone = dates.ZoneOf(f.Call)
	}
	return f.zone
}

func (p *parser) levels(name string) int {
	text := p.argument(name)
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		p.fail("Expected a positive decimal integer argument to %s, but got %s", name, gnu.Curly(text))
	}
	return int(n)
}

func (p *parser) readRoots(list string) {
	if len(p.roots) > 0 {
		p.fail("extra operand %s\nfind: file operands cannot be combined with -files0-from", gnu.Curly(p.roots[0]))
	}
	if p.listed = true; p.err == nil {
		p.roots, p.err = gnu.ReadNames(p.Call, list)
	}
}

// cutSign takes the + or - off a number, and returns what comparing with the number must give.
func cutSign(text string) (order int, number string) {
	if number, ok := strings.CutPrefix(text, "+"); ok {
		return 1, number
	} else if number, ok := strings.CutPrefix(text, "-"); ok {
		return -1, number
	}
	return 0, text
}
