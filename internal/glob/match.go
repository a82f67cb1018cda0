package glob

import (
	"strings"
	"unicode"

	"github.com/whelk-sh/whelk/internal/budget"
)

// chunk is a run of nodes with no star, which matches a fixed number of characters.
type chunk struct {
	nodes []node
	chars int
	cost  int
	text  string // all of it, if plain
	plain bool
}

func splitChunks(nodes []node, flags Flags) (chunks []chunk) {
	for {
		var c chunk
		end := 0
		for ; end < len(nodes) && nodes[end].kind != star; end++ {
			c.add(&nodes[end], flags)
		}
		c.nodes = nodes[:end]
		if c.plain = end == 0 || end == 1 && nodes[0].kind == literal && flags&FoldCase == 0; c.plain && end == 1 {
			c.text = nodes[0].text
		}
		if chunks = append(chunks, c); end == len(nodes) {
			return chunks
		}
		nodes = nodes[end+1:]
	}
}

func (c *chunk) add(n *node, flags Flags) {
	c.cost += n.cost()
	if n.kind != literal {
		c.chars++
	}
	for text := n.text; text != ""; c.chars++ {
		_, size := decode(text, flags)
		text = text[size:]
	}
}

func (n *node) cost() int {
	if n.set != nil {
		return 4 + len(n.set.body)/4
	}
	return 4 + len(n.text)/4
}

// matcher holds one subject. Offsets are in bytes, and -1 is no match.
type matcher struct {
	*Pattern
	s     string
	meter *budget.Meter
	held  int
	err   error
}

func (m *matcher) work(n int) bool {
	if m.err == nil {
		m.err = m.meter.Work(n)
	}
	return m.err == nil
}

func (m *matcher) isGeneral() bool {
	return m.general || m.flags&Period != 0 && strings.HasPrefix(m.s, ".")
}

// Match reports whether all of s matches.
func (p *Pattern) Match(meter *budget.Meter, s string) (bool, error) {
	if len(p.chunks) == 1 && p.chunks[0].plain {
		return s == p.chunks[0].text, nil
	}
	m := matcher{Pattern: p, s: s, meter: meter}
	if m.isGeneral() || len(p.chunks) == 1 {
		return m.prefix(0, true) == len(s), m.err
	}
	last := len(p.chunks) - 1
	end := m.endingAt(&p.chunks[last], len(s))
	if end < 0 {
		return false, m.err
	}
	m.s = s[:end]
	return m.forward(p.chunks[:last], 0) >= 0, m.err
}

// Prefix returns the length of the shortest or longest matching prefix, or -1.
func (p *Pattern) Prefix(meter *budget.Meter, s string, longest bool) (int, error) {
	m := matcher{Pattern: p, s: s, meter: meter}
	return m.prefix(0, longest), m.err
}

// Suffix returns the start of the shortest or longest matching suffix, or -1.
func (p *Pattern) Suffix(meter *budget.Meter, s string, longest bool) (int, error) {
	m := matcher{Pattern: p, s: s, meter: meter}
	if m.isGeneral() {
		return m.generalSuffix(longest), m.err
	}
	last := len(p.chunks) - 1
	start := m.endingAt(&p.chunks[last], len(s))
	for i := last - 1; i >= 0 && start >= 0; i-- {
		m.s = s[:start]
		if i == 0 && longest {
			start, _ = m.first(&p.chunks[i], 0)
		} else {
			start, _ = m.last(&p.chunks[i], 0)
		}
	}
	return start, m.err
}

// Find returns the leftmost, longest match in s; start is -1 if there is none.
func (p *Pattern) Find(meter *budget.Meter, s string) (start, end int, err error) {
	m := matcher{Pattern: p, s: s, meter: meter}
	if !m.isGeneral() {
		if start, end = m.first(&p.chunks[0], 0); start >= 0 && len(p.chunks) > 1 {
			if end = m.prefix(start, true); end < 0 {
				start = -1
			}
		}
		return start, end, m.err
	}
	for ; m.err == nil; start = m.after(start) {
		if end = m.prefix(start, true); end >= 0 {
			return start, end, nil
		} else if start == len(s) {
			break
		}
	}
	return -1, -1, m.err
}

func (m *matcher) prefix(from int, longest bool) int {
	if m.isGeneral() {
		return m.generalPrefix(from, longest)
	}
	last := len(m.chunks) - 1
	if !longest || last == 0 {
		return m.forward(m.chunks, from)
	}
	end := m.forward(m.chunks[:last], from)
	if end >= 0 {
		_, end = m.last(&m.chunks[last], end)
	}
	return end
}

// forward matches the first chunk at from and the others as early as possible.
func (m *matcher) forward(chunks []chunk, from int) int {
	end := m.at(&chunks[0], from)
	for i := 1; i < len(chunks) && end >= 0; i++ {
		_, end = m.first(&chunks[i], end)
	}
	return end
}

func (m *matcher) at(c *chunk, i int) int {
	if !m.work(c.cost) {
		return -1
	}
	for n := 0; n < len(c.nodes) && i >= 0; n++ {
		i = m.step(&c.nodes[n], i)
	}
	return i
}

// endingAt returns where c starts if it ends at end.
func (m *matcher) endingAt(c *chunk, end int) int {
	if c.plain {
		if !strings.HasSuffix(m.s[:end], c.text) {
			return -1
		}
		return end - len(c.text)
	}
	start := end
	for range c.chars {
		if start == 0 {
			return -1
		}
		start = before(m.s, start, m.flags)
	}
	if m.at(c, start) != end {
		return -1
	}
	return start
}

func (m *matcher) first(c *chunk, from int) (start, end int) {
	if c.plain {
		if i := strings.Index(m.s[from:], c.text); i >= 0 {
			m.work(i / 4)
			return from + i, from + i + len(c.text)
		}
		m.work((len(m.s) - from) / 4)
		return -1, -1
	}
	for start = from; start < len(m.s) && m.err == nil; start = m.after(start) {
		if end = m.at(c, start); end >= 0 {
			return start, end
		}
	}
	return -1, -1
}

func (m *matcher) last(c *chunk, from int) (start, end int) {
	if c.plain {
		i := strings.LastIndex(m.s[from:], c.text)
		if m.work(len(m.s) - from - i); i < 0 {
			return -1, -1
		}
		return from + i, from + i + len(c.text)
	}
	for start = len(m.s); start > from && m.err == nil; {
		start = max(before(m.s, start, m.flags), from)
		if end = m.at(c, start); end >= 0 {
			return start, end
		}
	}
	return -1, -1
}

func (m *matcher) after(i int) int {
	_, size := decode(m.s[i:], m.flags)
	return i + size
}

// step matches a literal or one character at i.
func (m *matcher) step(n *node, i int) int {
	if n.kind == literal {
		return m.literal(n.text, i)
	}
	if !m.wild(i) {
		return -1
	}
	r, size := decode(m.s[i:], m.flags)
	if n.kind == bracket && !n.set.has(r) {
		return -1
	}
	return i + size
}

// wild reports whether a wildcard may match the character at i.
func (m *matcher) wild(i int) bool {
	return i < len(m.s) && (m.flags&Pathname == 0 || m.s[i] != '/') && !m.hidden(i)
}

func (m *matcher) hidden(i int) bool {
	return m.flags&Period != 0 && i == 0 && strings.HasPrefix(m.s, ".")
}

func (m *matcher) literal(text string, i int) int {
	if strings.HasPrefix(m.s[i:], text) {
		return i + len(text)
	} else if m.flags&FoldCase == 0 {
		return -1
	}
	for text != "" {
		if i == len(m.s) {
			return -1
		}
		want, wantSize := decode(text, m.flags)
		got, gotSize := decode(m.s[i:], m.flags)
		if unicode.ToLower(want) != unicode.ToLower(got) {
			return -1
		}
		text, i = text[wantSize:], i+gotSize
	}
	return i
}
