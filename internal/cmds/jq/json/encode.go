package json

import (
	"io"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/gnu"
)

const (
	flushSize = 16 << 10
	pieceSize = 2 << 10
)

// Palette holds the SGR parameters of null, false, true, numbers, strings, arrays, objects and keys.
type Palette [8]string

// Style is how JSON is laid out. The zero Style is compact.
type Style struct {
	Pretty   bool
	Indent   string
	SortKeys bool
	ASCII    bool
	Colors   *Palette
}

// Encoder writes values to Out. It aborts the run if a write fails.
type Encoder struct {
	Style
	Heap *value.Heap
	Out  io.Writer

	buf   []byte
	whole []byte // the text so far, if there is no Out
	limit int    // if not 0, containers are cut short after this many bytes
}

// Encode writes v, with no newline.
func (e *Encoder) Encode(v value.Value) {
	e.value(v, 0)
	e.flush()
}

// Text is v as a string of JSON. The encoder must have no Out.
func (e *Encoder) Text(v value.Value) value.Value {
	if e.value(v, 0); e.whole == nil {
		text := gnu.View(e.buf)
		e.buf = e.buf[:0]
		return e.Heap.Copy(text)
	}
	e.flush()
	whole := e.whole
	e.whole = nil
	return e.Heap.Seal(whole)
}

// Brief is v for an error message, in fewer than size bytes.
func Brief(h *value.Heap, v value.Value, size int) string {
	e := Encoder{Heap: h, limit: size}
	s := e.Text(v).Text()
	if len(s) < size {
		return s
	}
	closer := ""
	if i := strings.IndexByte(`"[{`, s[0]); i >= 0 {
		closer = `"]}`[i : i+1]
	}
	end := size - 4 - len(closer)
	for !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "..." + closer
}

func (e *Encoder) flush() {
	if e.Out == nil {
		e.whole = e.Heap.Add(e.whole, gnu.View(e.buf))
	} else {
		_, err := e.Out.Write(e.buf)
		value.Check(err)
	}
	e.buf = e.buf[:0]
}

func (e *Encoder) full() bool { return e.limit > 0 && len(e.buf)+len(e.whole) > e.limit }

func (e *Encoder) put(s string) { e.buf = append(e.buf, s...) }

func (e *Encoder) color(i int) {
	if e.Colors != nil {
		e.buf = append(append(append(e.buf, "\x1b["...), e.Colors[i]...), 'm')
	}
}

func (e *Encoder) plain() {
	if e.Colors != nil {
		e.put("\x1b[0m")
	}
}

func (e *Encoder) mark(color int, c byte) {
	if e.Colors == nil {
		e.buf = append(e.buf, c)
		return
	}
	e.color(color)
	e.buf = append(e.buf, c)
	e.plain()
}

func (e *Encoder) newline(depth int) {
	if len(e.buf) > flushSize {
		e.flush()
	}
	if e.Pretty {
		e.buf = append(e.buf, '\n')
		for range depth {
			e.put(e.Indent)
		}
	}
}

func (e *Encoder) value(v value.Value, depth int) {
	e.Heap.Work(20)
	kind := v.Kind()
	color := int(kind) + 1
	switch {
	case depth > value.MaxDepth:
		e.put("<skipped: too deep>")
		return
	case v.Len() > 0:
		e.container(v, color, depth)
		return
	case !v.Truthy():
		color--
	}
	e.color(color)
	switch {
	case v.IsFloat():
		e.buf = value.AppendFloat(e.buf, v.Float())
	case kind == value.KindString:
		e.quote(v.Text())
	case kind == value.KindNumber:
		e.escape(v.Literal())
	default:
		e.put([...]string{"null", "false", "true", 5: "[]", "{}"}[color])
	}
	e.plain()
}

func (e *Encoder) container(v value.Value, color, depth int) {
	if v.Kind() == value.KindArray {
		before := byte('[')
		for _, item := range v.Items() {
			if e.full() {
				return
			}
			e.mark(color, before)
			e.newline(depth + 1)
			e.value(item, depth+1)
			before = ','
		}
		e.newline(depth)
		e.mark(color, ']')
		return
	}
	entries, before := v.Object().Entries, byte('{')
	if e.SortKeys {
		if e.Out != nil {
			defer e.Heap.Rewind(e.Heap.Mark())
		}
		entries = e.Heap.Sorted(v.Object())
	}
	for _, entry := range entries {
		if e.full() {
			return
		}
		e.mark(color, before)
		e.newline(depth + 1)
		e.color(len(Palette{}) - 1)
		e.quote(entry.Key)
		e.plain()
		if e.mark(color, ':'); e.Pretty {
			e.buf = append(e.buf, ' ')
		}
		e.value(entry.Value, depth+1)
		before = ','
	}
	e.newline(depth)
	e.mark(color, '}')
}

func (e *Encoder) quote(s string) {
	e.buf = append(e.buf, '"')
	e.escape(s)
	e.buf = append(e.buf, '"')
}

func (e *Encoder) escape(s string) {
	for len(s) > pieceSize && !e.full() {
		end := pieceSize
		for end > pieceSize-utf8.UTFMax && !utf8.RuneStart(s[end]) {
			end--
		}
		e.escapePiece(s[:end])
		e.Heap.Work(end)
		e.flush()
		s = s[end:]
	}
	if !e.full() {
		e.escapePiece(s)
	}
}

func (e *Encoder) escapePiece(s string) {
	b, start := e.buf, 0
	for i := 0; i < len(s); {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' && (c < 0x7f || c > 0x7f && !e.ASCII) {
			i++
			continue
		}
		b = append(b, s[start:i]...)
		r, n := utf8.DecodeRuneInString(s[i:])
		if short := strings.IndexByte(escaped, c); short >= 0 {
			b = append(b, '\\', escapes[short])
		} else if r > 0xffff {
			high, low := utf16.EncodeRune(r)
			b = appendUnit(appendUnit(b, high), low)
		} else {
			b = appendUnit(b, r)
		}
		i += n
		start = i
	}
	e.buf = append(b, s[start:]...)
}

func appendUnit(b []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	return append(b, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
