package expand

import (
	"math"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/state"
)

// Braces are expanded on the text of a word, before anything else, as in bash.

// braceItem is text followed by a group of alternatives, a range, or nothing.
type braceItem struct {
	text         string
	alternatives [][]braceItem
	count        *Range
}

// Range is a sequence such as {1..10..2} or {a..e}.
type Range struct {
	First, Step int64
	Last        uint64 // how many steps there are
	width       int
	letters     bool
}

// CompileRange returns the range if the word is a plain range of numbers.
func CompileRange(word *ast.Word) *Range {
	text := word.Text
	if len(word.Braces) != 2 || text[0] != '{' || word.Braces[1] != len(text)-1 {
		return nil
	}
	if r := parseRange(text[1 : len(text)-1]); r != nil && !r.letters && r.width == 0 {
		return r
	}
	return nil
}

func parseRange(text string) *Range {
	bounds := strings.SplitN(text, "..", 4)
	if len(bounds) != 2 && len(bounds) != 3 {
		return nil
	}
	r := &Range{Step: 1, letters: isLetter(bounds[0]) && isLetter(bounds[1])}
	var numbers [3]int64
	for i, bound := range bounds {
		var err error
		if r.letters && i < 2 {
			numbers[i] = int64(bound[0])
		} else if numbers[i], err = strconv.ParseInt(bound, 10, 64); err != nil || numbers[i] == math.MinInt64 {
			return nil
		} else if digits := strings.TrimPrefix(bound, "-"); i < 2 && len(digits) > 1 && digits[0] == '0' {
			r.width = max(len(bounds[0]), len(bounds[1]))
		}
	}
	r.First, r.Step = numbers[0], max(numbers[2], -numbers[2], 1)
	r.Last = uint64(max(numbers[0], numbers[1])-min(numbers[0], numbers[1])) / uint64(r.Step)
	if numbers[1] < numbers[0] {
		r.Step = -r.Step
	}
	return r
}

func isLetter(s string) bool { return len(s) == 1 && 'a' <= s[0]|0x20 && s[0]|0x20 <= 'z' }

func (r *Range) append(dst []byte, step uint64) []byte {
	n := r.First + int64(step)*r.Step
	if r.letters {
		switch n {
		case '\\':
			return append(dst, `''`...)
		case '`':
			dst = append(dst, '\\')
		}
		return append(dst, byte(n))
	}
	var scratch [20]byte
	digits, width := strconv.AppendInt(scratch[:0], n, 10), r.width
	if n < 0 {
		dst, digits, width = append(dst, '-'), digits[1:], width-1
	}
	for range width - len(digits) {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

type braceParser struct {
	c      *Context
	text   string
	marks  []int
	closer []int // for each opening mark, the mark that closes it, or 0
	groups int
}

func (c *Context) compileBraces(word *ast.Word) Fields {
	if len(word.Braces) < 2 {
		return nil
	}
	p := braceParser{c: c, text: word.Text, marks: word.Braces, closer: make([]int, len(word.Braces))}
	var open []int
	for i, at := range p.marks {
		if p.text[at] == '{' {
			open = append(open, i)
		} else if last := len(open) - 1; p.text[at] == '}' && last >= 0 {
			p.closer[open[last]], open = i, open[:last]
		}
	}
	items := p.sequence(0, len(p.text), 0, len(p.marks))
	if p.groups == 0 {
		return nil
	}
	return func(c *Context) { c.generate(make([]byte, 0, 64), items, nil) }
}

// sequence reads text[start:end], which holds the marks from first up to last.
func (p *braceParser) sequence(start, end, first, last int) (items []braceItem) {
	for i := first; i < last; i++ {
		closer := p.closer[i]
		if closer == 0 {
			continue
		}
		item := braceItem{text: p.text[start:p.marks[i]]}
		if item.alternatives = p.alternatives(i, closer); item.alternatives == nil && closer == i+1 {
			item.count = parseRange(p.text[p.marks[i]+1 : p.marks[closer]])
		}
		if item.alternatives != nil || item.count != nil {
			items, start, i = append(items, item), p.marks[closer]+1, closer
		}
		if item.count != nil {
			p.countGroup()
		}
	}
	return append(items, braceItem{text: p.text[start:end]})
}

// countGroup bounds the groups of a word, since generating recurses on each.
func (p *braceParser) countGroup() {
	p.groups++
	state.Check(p.c.Meter.CheckDepth(p.groups))
}

func (p *braceParser) alternatives(opener, closer int) (alternatives [][]braceItem) {
	previous := opener
	for i := opener + 1; i <= closer; i++ {
		if p.closer[i] != 0 {
			i = p.closer[i]
		} else if p.text[p.marks[i]] == ',' || i == closer && previous != opener {
			if previous == opener {
				p.countGroup()
			}
			alternatives = append(alternatives, p.sequence(p.marks[previous]+1, p.marks[i], previous+1, i))
			previous = i
		}
	}
	return alternatives
}

// remainder is what follows the group being generated.
type remainder struct {
	items []braceItem
	next  *remainder
}

func (c *Context) generate(prefix []byte, items []braceItem, after *remainder) {
	item := &items[0]
	prefix = append(prefix, item.text...)
	switch {
	case item.count != nil:
		for step := uint64(0); step <= item.count.Last; step++ {
			c.generate(item.count.append(prefix, step), items[1:], after)
		}
	case item.alternatives != nil:
		rest := &remainder{items[1:], after}
		for _, alternative := range item.alternatives {
			c.generate(prefix, alternative, rest)
		}
	case after != nil:
		c.generate(prefix, after.items, after.next)
	default:
		c.pushGenerated(string(prefix))
	}
}

func (c *Context) pushGenerated(text string) {
	c.Work(20 + len(text))
	for i := range len(text) {
		switch text[i] {
		case '$', '`', '\'', '"', '\\', '~', '*', '?', '[', '(':
			c.Hold(fieldCost + min(len(text), small))
			c.pushWord(text)
			return
		}
	}
	if text != "" {
		c.Hold(fieldCost + len(text))
		c.Fields = append(c.Fields, text)
	}
}

// HasBraces reports whether brace expansion would change a word.
func (c *Context) HasBraces(word *ast.Word) bool { return c.compileBraces(word) != nil }
