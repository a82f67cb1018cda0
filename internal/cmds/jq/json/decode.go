// Package json reads and writes JSON text as jq does, with its leniencies and its messages.
package json

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmds/jq/value"
	"github.com/whelk-sh/whelk/internal/gnu"
)

const (
	recordSeparator = 0x1e
	byteOrderMark   = "\xef\xbb\xbf"
	firstRead       = 4 << 10
	largestRead     = 64 << 10
)

// SyntaxError reports malformed JSON.
type SyntaxError struct {
	Message string
	Path    value.Value // where in the value, for a Decoder that streams
}

func (e *SyntaxError) Error() string { return e.Message }

// Decoder reads a sequence of values. It aborts the run if a read fails.
type Decoder struct {
	Stream bool // yield [path, leaf] events and not whole values
	Seq    bool // values follow record separators, and bad ones can be skipped

	heap      *value.Heap
	source    io.Reader // nil at the end
	buf       []byte
	pos       int
	lines     int // newlines before pos
	lineStart int // may be negative
	synced    bool

	open    []level
	members []value.Entry // of all the open containers
	last    value.Value   // a value that awaits the next separator
	state   state
	closing value.Value // an event that is due next
	scratch []byte
	keys    *[128]string
	seen    int // keys, until it is worth sharing them
}

type state uint8

const (
	wanting  state = iota
	holding        // last is a value
	reported       // the value has gone out as events
)

// level is an open container.
type level struct {
	object, keyed bool
	key           string
	count         int
}

// NewDecoder returns a decoder of what source gives.
func NewDecoder(h *value.Heap, source io.Reader) *Decoder { return &Decoder{heap: h, source: source} }

// DecoderOf returns a decoder of text.
func DecoderOf(h *value.Heap, text []byte) *Decoder { return &Decoder{heap: h, buf: text} }

// Parse reads text, which must hold exactly one value.
func Parse(h *value.Heap, text string) (value.Value, error) {
	d := DecoderOf(h, h.Add(nil, text))
	v, err := d.Next()
	if errors.Is(err, io.EOF) {
		err = errors.New("Expected JSON value") //nolint:staticcheck // jq's words
	} else if err == nil {
		if _, err = d.Next(); errors.Is(err, io.EOF) {
			return v, nil
		} else if err == nil {
			err = errors.New("Unexpected extra JSON values") //nolint:staticcheck // jq's words
		}
	}
	h.Alloc(len(text))
	return value.Null(), fmt.Errorf("%w (while parsing '%s')", err, text)
}

// Lines counts the newlines read, with the one that ends the current line.
func (d *Decoder) Lines() int {
	if rest := d.buf[d.pos:]; d.pos > d.lineStart && bytes.IndexByte(rest[:min(len(rest), 4096)], '\n') >= 0 {
		return d.lines + 1
	}
	return d.lines
}

// fill reads more, and keeps what lies after pos.
func (d *Decoder) fill() bool {
	if d.source == nil {
		return false
	}
	wasFull := len(d.buf) == cap(d.buf)
	if d.pos > 0 {
		d.buf = d.buf[:copy(d.buf, d.buf[d.pos:])]
		d.lineStart -= d.pos
		d.pos = 0
	}
	room := firstRead
	if wasFull {
		room = max(room, min(2*cap(d.buf), largestRead)-len(d.buf))
	}
	var err error
	d.buf, err = budget.Grow(d.heap.Meter, d.buf, room, 1)
	value.Check(err)
	n, err := io.ReadAtLeast(d.source, d.buf[len(d.buf):min(cap(d.buf), len(d.buf)+largestRead)], 1)
	if d.buf = d.buf[:len(d.buf)+n]; errors.Is(err, io.EOF) {
		d.source = nil
		return false
	}
	value.Check(err)
	return true
}

// Line reads raw text up to and with the next newline. It is empty at the end,
// and valid until the next call.
func (d *Decoder) Line() string {
	n := 0
	for {
		if i := bytes.IndexByte(d.buf[d.pos+n:], '\n'); i >= 0 {
			n += i + 1
			break
		}
		if n = len(d.buf) - d.pos; !d.fill() {
			break
		}
	}
	d.advance(n)
	return gnu.View(d.buf[d.pos-n : d.pos])
}

// advance passes n bytes that may hold newlines.
func (d *Decoder) advance(n int) {
	passed := d.buf[d.pos : d.pos+n]
	if i := bytes.LastIndexByte(passed, '\n'); i >= 0 {
		d.lines += bytes.Count(passed, []byte{'\n'})
		d.lineStart = d.pos + i + 1
	}
	d.pos += n
}

func (d *Decoder) fail(problem string) error {
	err := &SyntaxError{Message: fmt.Sprintf("%s at line %d, column %d", problem, d.lines+1, d.pos-d.lineStart)}
	if d.Stream {
		err.Path = d.path()
	}
	clear(d.members)
	d.open, d.members, d.state = d.open[:0], d.members[:0], wanting
	if !d.Seq {
		d.source, d.pos = nil, len(d.buf)
	} else if d.pos > 0 && d.buf[d.pos-1] != recordSeparator && (d.source != nil || d.pos < len(d.buf)) {
		d.synced = false
		err.Message += " (need RS to resync)"
	}
	return err
}

// resync skips to the next record.
func (d *Decoder) resync() {
	for !d.synced && (d.pos < len(d.buf) || d.fill()) {
		d.synced = d.buf[d.pos] == recordSeparator
		d.advance(1)
	}
}

// Next returns the next value, io.EOF or a *SyntaxError.
func (d *Decoder) Next() (value.Value, error) {
	if event := d.closing; !event.IsNull() {
		d.closing = value.Null()
		return event, nil
	}
	if d.Seq {
		d.resync()
	}
	for d.pos < len(d.buf) || d.fill() {
		var event value.Value
		var problem string
		switch c := d.buf[d.pos]; c {
		case ' ', '\t', '\r':
			d.pos++
			continue
		case '\n':
			d.pos++
			d.lines++
			d.lineStart = d.pos
			continue
		case '"':
			problem = d.quoted()
		case ':':
			problem = d.colon()
		case ',':
			event, problem = d.comma()
		case '[', '{':
			problem = d.begin(c == '{')
		case ']', '}':
			event, problem = d.end(c == '}')
		default:
			if c != recordSeparator || !d.Seq {
				problem = d.word()
			} else if d.pos++; len(d.open) > 0 {
				problem = "Truncated value"
			}
		}
		switch {
		case problem != "":
			return value.Null(), d.fail(problem)
		case !event.IsNull():
			return event, nil
		case len(d.open) > 0:
		case d.state == holding:
			v := d.last
			if d.state, d.last = wanting, value.Null(); d.Stream {
				v = d.heap.List(d.path(), v)
			}
			return v, nil
		}
	}
	if len(d.open) > 0 {
		return value.Null(), d.fail("Unfinished JSON term at EOF")
	}
	return value.Null(), io.EOF
}

const needSeparator = "Expected separator between values"

func (d *Decoder) hold(v value.Value) (problem string) {
	if d.state != wanting {
		return needSeparator
	}
	d.last, d.state = v, holding
	return ""
}

func (d *Decoder) begin(object bool) (problem string) {
	d.pos++
	switch {
	case d.state != wanting:
		return needSeparator
	case len(d.open) >= value.MaxDepth:
		return "Exceeds depth limit for parsing"
	case d.Stream && d.wantsKey():
		return "Object keys must be strings"
	}
	d.open = append(d.open, level{object: object})
	return ""
}

func (d *Decoder) wantsKey() bool {
	n := len(d.open) - 1
	return n >= 0 && d.open[n].object && !d.open[n].keyed
}

func (d *Decoder) colon() (problem string) {
	d.pos++
	switch {
	case d.state == wanting:
		return "Expected string key before ':'"
	case !d.wantsKey():
		return "':' not as part of an object"
	case d.last.Kind() != value.KindString:
		return "Object keys must be strings"
	}
	top := &d.open[len(d.open)-1]
	top.key, top.keyed, d.state = d.last.Text(), true, wanting
	return ""
}

const needPairs = "Objects must consist of key:value pairs"

func (d *Decoder) comma() (event value.Value, problem string) {
	d.pos++
	switch {
	case d.state == wanting:
		return event, "Expected value before ','"
	case d.wantsKey():
		return event, needPairs
	}
	return d.store(), ""
}

// store adds the value just read to its container, or makes an event of it.
func (d *Decoder) store() (event value.Value) {
	top := &d.open[len(d.open)-1]
	if !d.Stream {
		if n := len(d.members); n == cap(d.members) {
			d.heap.Alloc(n * 48)
			d.members = append(make([]value.Entry, 0, n+n/2+8), d.members...)
		}
		d.members = append(d.members, value.Entry{Key: top.key, Value: d.last})
	} else if d.state == holding {
		event = d.heap.List(d.path(), d.last)
	}
	top.count++
	top.keyed, d.state = false, wanting
	return event
}

func (d *Decoder) path() value.Value {
	path := d.heap.NewArray(len(d.open))
	for _, l := range d.open {
		key := value.Int(l.count)
		if l.keyed {
			key = value.String(l.key)
		} else if l.object {
			key = value.Null()
		}
		path.Items = append(path.Items, key)
	}
	return path.Value()
}

func (d *Decoder) checkEnd(object bool) (problem string) {
	unmatched := "Unmatched ']'"
	if object {
		unmatched = "Unmatched '}'"
	}
	if len(d.open) == 0 {
		return unmatched
	}
	switch top := &d.open[len(d.open)-1]; {
	case object && d.state != wanting && !top.keyed:
		return needPairs
	case object != top.object, d.state == wanting && top.keyed:
		return unmatched
	case d.state != wanting || top.count == 0:
		return ""
	case object:
		return "Expected another key-value pair"
	}
	return "Expected another array element"
}

func (d *Decoder) end(object bool) (event value.Value, problem string) {
	d.pos++
	if problem = d.checkEnd(object); problem != "" {
		return event, problem
	}
	if d.state != wanting {
		if d.Stream {
			return d.endEvents(), ""
		}
		d.store()
	}
	count := d.open[len(d.open)-1].count
	members := d.members[len(d.members)-count:]
	if object {
		d.last = d.heap.Record(members...)
	} else {
		a := d.heap.NewArray(count)
		for i := range members {
			a.Items = append(a.Items, members[i].Value)
		}
		d.last = a.Value()
	}
	clear(members)
	d.open, d.members, d.state = d.open[:len(d.open)-1], d.members[:len(d.members)-count], holding
	if len(d.open) == 0 && cap(d.members) > 4096 {
		d.members = nil
	}
	return event, ""
}

// endEvents closes a container that has members, in a stream.
func (d *Decoder) endEvents() value.Value {
	closing := d.heap.List(d.path())
	leaf := d.store()
	if d.open = d.open[:len(d.open)-1]; len(d.open) > 0 {
		d.state = reported
	}
	if leaf.IsNull() {
		return closing
	}
	d.closing = closing
	return leaf
}
