// Package glob matches text against shell patterns, as bash and fnmatch do.
package glob

import (
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/budget"
)

// Flags change how a pattern is read.
type Flags uint8

// The flags of Compile.
const (
	Extended Flags = 1 << iota // ?(...) *(...) +(...) @(...) !(...)
	FoldCase
	Bytes    // a character is a byte, as in the C locale
	Pathname // only a literal slash matches a slash
	Period   // only a literal dot matches a leading dot
)

const (
	nodeCost   = 112 // bytes that compiling may use for each byte of a special character
	maxNesting = 200 // deeper groups are read as literal text
)

type kind uint8

const (
	literal kind = iota
	anyChar
	bracket
	star
	group
)

type node struct {
	kind         kind
	operator     byte // of a group
	text         string
	set          *charSet
	alternatives [][]node
}

// Pattern is a compiled pattern. It is safe for concurrent use.
type Pattern struct {
	flags   Flags
	nodes   []node
	chunks  []chunk // the runs between stars, unless general
	general bool
}

// Compile reads a pattern. Any text is a valid pattern. It fails only if m
// cannot afford the result, whose [Size] stays charged to nobody.
func Compile(m *budget.Meter, pattern string, flags Flags) (*Pattern, error) {
	size := Size(pattern)
	if err := m.Reserve(size); err != nil {
		return nil, err
	}
	defer m.Release(size)
	c := compiler{flags: flags, meter: m}
	p := &Pattern{flags: flags, nodes: c.sequence(pattern, 0)}
	p.general = c.grouped || flags&Pathname != 0
	if !p.general {
		p.chunks = splitChunks(p.nodes, flags)
	}
	return p, c.err
}

// Size bounds the memory of the compiled pattern.
func Size(pattern string) int {
	size := len(pattern) + 2*nodeCost
	for i := range len(pattern) {
		switch pattern[i] {
		case '*', '?', '[', '(', '|':
			size += 3 * nodeCost
		}
	}
	return size
}

// Literal returns the one string that the pattern matches, if there is only one.
func (p *Pattern) Literal() (string, bool) {
	switch {
	case len(p.nodes) == 0:
		return "", true
	case len(p.nodes) == 1 && p.nodes[0].kind == literal:
		return p.nodes[0].text, true
	}
	return "", false
}

// Escape returns a pattern that matches exactly s.
func Escape(s string) string {
	for i := range len(s) {
		if isSpecial(s[i]) {
			return string(AppendEscaped(make([]byte, 0, len(s)+8), s))
		}
	}
	return s
}

// AppendEscaped appends Escape(s) to dst.
func AppendEscaped(dst []byte, s string) []byte {
	for i := range len(s) {
		if isSpecial(s[i]) {
			dst = append(dst, '\\')
		}
		dst = append(dst, s[i])
	}
	return dst
}

func isSpecial(b byte) bool {
	switch b {
	case '*', '?', '[', ']', '\\', '(', ')', '|', '!', '^', '-', '+', '@':
		return true
	}
	return false
}

type compiler struct {
	flags   Flags
	meter   *budget.Meter
	grouped bool
	err     error
}

func (c *compiler) work(n int) {
	if c.err == nil {
		c.err = c.meter.Work(n)
	}
}

func (c *compiler) sequence(pattern string, depth int) (nodes []node) {
	var text []byte
	flush := func() {
		if len(text) > 0 {
			nodes, text = append(nodes, node{text: string(text)}), text[:0]
		}
	}
	for pattern != "" && c.err == nil {
		c.work(4)
		n, length := c.special(pattern, depth)
		if length == 0 {
			if pattern[0] == '\\' && len(pattern) > 1 {
				pattern = pattern[1:]
			}
			text, pattern = append(text, pattern[0]), pattern[1:]
			continue
		}
		flush()
		if last := len(nodes) - 1; n.kind != star || last < 0 || nodes[last].kind != star {
			nodes = append(nodes, n)
		}
		pattern = pattern[length:]
	}
	flush()
	return nodes
}

// special reads the wildcard, bracket or group that starts pattern, if any.
func (c *compiler) special(pattern string, depth int) (n node, length int) {
	if c.flags&Extended != 0 && len(pattern) > 2 && pattern[1] == '(' && strings.IndexByte("?*+@!", pattern[0]) >= 0 && depth < maxNesting {
		if parts, end := c.splitGroup(pattern); end > 0 {
			n = node{kind: group, operator: pattern[0]}
			for _, part := range parts {
				n.alternatives = append(n.alternatives, c.sequence(part, depth+1))
			}
			c.grouped = true
			return n, end
		}
	}
	switch pattern[0] {
	case '*':
		return node{kind: star}, 1
	case '?':
		return node{kind: anyChar}, 1
	case '[':
		if end := c.bracketEnd(pattern); end > 0 {
			return node{kind: bracket, set: parseSet(pattern[1:end-1], c.flags)}, end
		}
	}
	return node{}, 0
}

func (c *compiler) splitGroup(pattern string) (parts []string, end int) {
	start, open := 2, 1
	for i := start; i < len(pattern) && c.err == nil; i++ {
		c.work(2)
		switch pattern[i] {
		case '\\':
			i++
		case '[':
			i += max(c.bracketEnd(pattern[i:])-1, 0)
		case '(':
			open++
		case '|':
			if open == 1 {
				parts, start = append(parts, pattern[start:i]), i+1
			}
		case ')':
			if open--; open == 0 {
				return append(parts, pattern[start:i]), i + 1
			}
		}
	}
	return nil, 0
}

// bracketEnd returns the length of the bracket expression that starts pattern, or 0.
func (c *compiler) bracketEnd(pattern string) int {
	i := 1
	if i < len(pattern) && (pattern[i] == '!' || pattern[i] == '^') {
		i++
	}
	for first := i; i < len(pattern) && c.err == nil; i++ {
		c.work(2)
		switch {
		case pattern[i] == ']' && i > first:
			return i + 1
		case pattern[i] == '\\':
			i++
		case pattern[i] == '[':
			i += max(namedLength(pattern[i:])-1, 0)
		}
	}
	return 0
}

// decode returns the first character of s. A byte that is not UTF-8 becomes a
// surrogate, so that it equals only itself.
func decode(s string, flags Flags) (rune, int) {
	if s[0] < utf8.RuneSelf {
		return rune(s[0]), 1
	}
	if flags&Bytes == 0 {
		if r, size := utf8.DecodeRuneInString(s); size > 1 {
			return r, size
		}
	}
	return 0xdc00 + rune(s[0]), 1
}

// before returns where the character that ends at i starts.
func before(s string, i int, flags Flags) int {
	if s[i-1] < utf8.RuneSelf || flags&Bytes != 0 {
		return i - 1
	}
	_, size := utf8.DecodeLastRuneInString(s[:i])
	return i - size
}
