package parse

import (
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/budget"
)

// nodeCost bounds the bytes of one token or part: parsed, kept and compiled.
const nodeCost = 320

// scanner is a position in the source. Nothing that it returns shares memory
// with the source, so a small function never keeps a large script alive.
type scanner struct {
	meter   *budget.Meter
	options Options
	src     string
	pos     int

	more      func(continued bool) (string, bool)
	grown     strings.Builder // src, while more is adding to it
	continued bool

	line, counted int // the line number at the offset counted
	cost          ast.Cost
	depth         int
	inArray       bool
	substitutions int             // that the position is inside
	documents     []*ast.Redirect // whose bodies start after the next newline
	aliases       []activeAlias
}

type activeAlias struct {
	name  string
	end   int
	blank bool // it ends in a blank, so the next word may be an alias too
}

func (s *scanner) dropConsumed() {
	s.currentLine()
	for i := range s.aliases {
		s.aliases[i].end -= s.pos
	}
	s.src, s.pos, s.counted = s.src[s.pos:], 0, 0
	s.grown.Reset()
}

func (s *scanner) eof() bool { return s.pos >= len(s.src) && !s.refill() }

func (s *scanner) refill() bool {
	if s.more == nil {
		return false
	}
	text, ok := s.more(s.continued)
	if !ok {
		s.more = nil
		return false
	}
	s.charge(2 * len(text))
	if s.grown.Len() == 0 {
		s.grown.WriteString(s.src)
	}
	s.grown.WriteString(text)
	s.src = s.grown.String()
	return s.pos < len(s.src) || s.refill()
}

// peek returns the next byte after any line continuations, or 0 at the end.
func (s *scanner) peek() byte {
	for !s.eof() {
		if s.src[s.pos] != '\\' || s.ahead(1) != '\n' {
			return s.src[s.pos]
		}
		s.pos += 2
	}
	return 0
}

func (s *scanner) ahead(n int) byte {
	if s.pos+n < len(s.src) {
		return s.src[s.pos+n]
	}
	return 0
}

func (s *scanner) accept(b byte) bool {
	if s.peek() != b {
		return false
	}
	s.pos++
	return true
}

func (s *scanner) skipBlanks() {
	for {
		switch s.peek() {
		case ' ', '\t':
			s.pos++
		case '#':
			comment, _, _ := strings.Cut(s.src[s.pos:], "\n")
			s.pos += len(comment)
		default:
			return
		}
	}
}

func (s *scanner) currentLine() int {
	if s.pos > s.counted {
		s.line += strings.Count(s.src[s.counted:s.pos], "\n")
	} else {
		s.line -= strings.Count(s.src[s.pos:s.counted], "\n")
	}
	s.counted = s.pos
	return s.line
}

func (s *scanner) charge(bytes int) {
	s.check(s.meter.Work(bytes))
	s.check(s.meter.Reserve(bytes))
	s.cost.Bytes += bytes
}

func (s *scanner) keep(text string) string {
	s.charge(nodeCost + len(text))
	return strings.Clone(text)
}

func (s *scanner) enter() {
	s.depth++
	s.cost.Nesting = max(s.cost.Nesting, s.depth)
	s.check(s.meter.CheckDepth(s.depth))
}

func (s *scanner) leave() { s.depth-- }

// followsBlankAlias forgets the aliases that have been read to their end, and
// reports whether one of them asks for the next word to be expanded.
func (s *scanner) followsBlankAlias() (blank bool) {
	for n := len(s.aliases); n > 0 && s.aliases[n-1].end <= s.pos; n-- {
		blank = blank || s.aliases[n-1].blank
		s.aliases = s.aliases[:n-1]
	}
	return blank
}

// expandAlias replaces the word just read, which began at start, if it is an alias.
func (s *scanner) expandAlias(name string, start int) bool {
	if s.options.Alias == nil || slices.ContainsFunc(s.aliases, func(a activeAlias) bool { return a.name == name }) {
		return false
	}
	text, ok := s.options.Alias(name)
	if !ok {
		return false
	}
	blank := strings.HasSuffix(text, " ") || strings.HasSuffix(text, "\t")
	if !blank && !strings.HasSuffix(text, "\\") && !strings.HasSuffix(text, "\n") && !strings.ContainsAny(text, `'"`) {
		text += " " // so that its last word does not run into what follows
	}
	s.charge(2 * len(text))
	s.check(s.meter.Work(len(s.src)))
	s.check(s.meter.CheckDepth(len(s.aliases)))
	for i := range s.aliases {
		s.aliases[i].end += len(text) - (s.pos - start)
	}
	rest := s.src[s.pos:]
	s.pos = start
	s.line = s.currentLine() - strings.Count(text, "\n")
	s.src = s.src[:start] + text + rest
	s.grown.Reset()
	s.aliases = append(s.aliases, activeAlias{name, start + len(text), blank})
	return true
}
