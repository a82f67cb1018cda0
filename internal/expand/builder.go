package expand

import (
	"strings"
	"unsafe"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/state"
)

// mode is what a word is expanded into.
type mode uint8

const (
	toFields      mode = iota // split and globbed
	toText                    // one string
	toPattern                 // with what was quoted escaped for a pattern,
	toRegexp                  // for a regular expression,
	toReplacement             // or for the replacement of ${x/a/b}
)

// fieldCost is the memory of one field beside its text.
const fieldCost = 32

// builder assembles a word from its pieces.
type builder struct {
	c      *Context
	mode   mode
	buffer []byte
	spans  []span // of buffer, that were quoted
	// present says that the field exists even if it is empty.
	present bool
	// pending says that white space ended the last field, so that another
	// separator after it does not make an empty one.
	pending  bool
	wild     bool // the field may be a pattern
	vanished bool // a quoted list had no items
	held     int
	next     *builder
}

type span struct{ start, end int }

func (c *Context) newBuilder(m mode) *builder {
	b := c.builders
	if b == nil {
		b = &builder{c: c, buffer: make([]byte, 0, small)}
	}
	c.builders, b.mode = b.next, m
	return b
}

func (b *builder) free() {
	if b.held > 0 {
		b.c.unhold(b.held)
		b.buffer, b.spans, b.held = make([]byte, 0, small), nil, 0
	}
	b.buffer, b.spans = b.buffer[:0], b.spans[:0]
	b.present, b.pending, b.wild, b.vanished = false, false, false, false
	b.next, b.c.builders = b.c.builders, b
}

// reserve makes room for n more bytes.
func (b *builder) reserve(n int) {
	if cap(b.buffer)-len(b.buffer) < n {
		b.grow(n)
	}
}

func (b *builder) grow(n int) {
	const free = 1 << 10
	size := max(len(b.buffer)+n, cap(b.buffer)+cap(b.buffer)/2)
	if size > free {
		b.c.Hold(size)
		b.c.unhold(b.held)
		b.held = size
	}
	old := b.buffer
	b.buffer = make([]byte, 0, size)
	b.write(unsafe.String(unsafe.SliceData(old), len(old)))
}

func (b *builder) write(s string) {
	if len(s) > min(cap(b.buffer)-len(b.buffer), 64<<10) {
		b.writeLong(s)
	} else {
		b.buffer = append(b.buffer, s...)
	}
}

func (b *builder) writeLong(s string) {
	b.reserve(len(s))
	var err error
	b.buffer, err = budget.Append(&b.c.Meter, b.buffer, unsafe.Slice(unsafe.StringData(s), len(s)), 1)
	state.Check(err)
}

// take returns the buffer as a string, and empties it.
func (b *builder) take() (s string) {
	if b.held > 0 && len(b.buffer) > cap(b.buffer)-cap(b.buffer)/8 {
		s = unsafe.String(&b.buffer[0], len(b.buffer))
		b.buffer, b.held = nil, 0
		return s
	}
	b.c.holdText(len(b.buffer))
	s, b.buffer = string(b.buffer), b.buffer[:0]
	return s
}

// finish returns the one string that was built.
func (b *builder) finish() string {
	s := b.take()
	b.free()
	return s
}

// literal adds unquoted text that is not split.
func (b *builder) literal(s string) {
	if s != "" {
		b.write(s)
		b.present, b.pending = true, false
		b.wild = b.wild || b.mode == toFields && mayBePattern(s)
	}
}

func mayBePattern(s string) bool {
	for i := range len(s) {
		if c := s[i]; c == '*' || c == '?' || c == '[' || c == '(' {
			return true
		}
	}
	return false
}

// quoted adds text that has no special meaning.
func (b *builder) quoted(s string) {
	b.present, b.pending = true, false
	switch b.mode {
	case toFields:
		if n := len(b.spans); n > 0 && b.spans[n-1].end == len(b.buffer) {
			b.spans[n-1].end += len(s)
		} else {
			b.spans = append(b.spans, span{len(b.buffer), len(b.buffer) + len(s)})
		}
		b.write(s)
	case toText:
		b.write(s)
	case toPattern:
		b.reserve(2 * len(s))
		b.buffer = glob.AppendEscaped(b.buffer, s)
	case toRegexp:
		b.escaped(s, `\.[]()*+?{}|^$`)
	case toReplacement:
		b.escaped(s, `\&`)
	}
}

func (b *builder) escaped(s, special string) {
	b.reserve(2 * len(s))
	if b.mode == toRegexp && inBracket(b.buffer) {
		special = ""
	}
	for i := range len(s) {
		if strings.IndexByte(special, s[i]) >= 0 {
			b.buffer = append(b.buffer, '\\')
		}
		b.buffer = append(b.buffer, s[i])
	}
}

// inBracket reports whether a regular expression ends inside [...], where a
// backslash would be taken literally.
func inBracket(expr []byte) bool {
	open := -1
	for i := 0; i < len(expr); i++ {
		switch c := expr[i]; {
		case open < 0 && c == '\\':
			i++
		case open < 0 && c == '[':
			open = i
		case open < 0:
		case c == '^' && i == open+1 && expr[open] == '[':
			open = i
		case c == ']' && i > open+1 && (expr[i-1] != ':' || !strings.Contains(string(expr[open+1:i-1]), "[:")):
			open = -1
		}
	}
	return open >= 0
}

// expanded adds the result of an unquoted expansion.
func (b *builder) expanded(s string) {
	if b.mode != toFields {
		b.write(s)
		return
	}
	ifs := b.c.IFS()
	for whole := len(s); s != ""; {
		at, size := ifs.Index(s)
		if b.c.Work(10 + at); at < 0 {
			b.c.Work(len(s))
			b.literal(s)
			return
		}
		if at > 0 && !b.present && !mayBePattern(s[:at]) {
			b.push(b.c.Cut(s[:at], whole))
			b.pending = chars.IsSpace(s[at])
		} else {
			b.literal(s[:at])
			b.separate(chars.IsSpace(s[at]))
			ifs = b.c.IFS()
		}
		s = s[at+size:]
	}
}

func (b *builder) separate(space bool) {
	switch {
	case b.present:
		b.endField()
		b.pending = space
	case space:
	case b.pending:
		b.pending = false
	default:
		b.push("")
	}
}

func (b *builder) push(field string) {
	b.c.Hold(fieldCost + min(len(field), small))
	b.c.Fields = append(b.c.Fields, field)
}

func (b *builder) endField() {
	if !b.present {
		return
	}
	if !b.wild || !b.c.pushMatches(b.pattern()) {
		b.push(b.take())
	}
	b.buffer, b.spans, b.present, b.wild = b.buffer[:0], b.spans[:0], false, false
}

// pattern is the field with its quoted spans escaped.
func (b *builder) pattern() string {
	p, text, done := b.c.newBuilder(toPattern), string(b.buffer), 0
	for _, s := range b.spans {
		p.write(text[done:s.start])
		p.quoted(text[s.start:s.end])
		done = s.end
	}
	p.write(text[done:])
	return p.finish()
}

// list adds the items of $@ or ${a[@]}, or with star, of $* or ${a[*]}.
func (b *builder) list(items []string, star, quoted bool) {
	separator := " "
	if star || b.mode == toFields {
		separator = b.c.IFS().first()
	}
	splits := b.mode == toFields && (quoted && !star || !quoted && separator == "")
	if len(items) == 0 && quoted {
		b.vanished = b.vanished || !star
		return
	}
	for i, item := range items {
		b.c.Work(10)
		switch {
		case i == 0:
		case splits:
			b.endField()
		default:
			b.add(separator, quoted)
		}
		if splits && quoted && i > 0 && i < len(items)-1 {
			b.push(item)
		} else {
			b.add(item, quoted)
		}
	}
}

func (b *builder) add(s string, quoted bool) {
	if quoted {
		b.quoted(s)
	} else {
		b.expanded(s)
	}
}
