package awk

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/regex"
)

type splitMethod uint8

// The methods up to byRegex are those that FS chooses.
const (
	byBlanks splitMethod = iota
	byByte
	byCharacter
	byRegex
	byContent
	byWidths
	byCSV
)

const allFields = math.MaxInt

type splitter struct {
	text string
	how  splitMethod
}

type span struct{ start, end int }

// splitting is the progress made in cutting up some text.
type splitting struct {
	spans []span
	pos   int
	done  bool
}

func (p *splitting) restart() { p.spans, p.pos, p.done = p.spans[:0], 0, false }

func (r *interp) splitterFor(separator value) splitter {
	s := r.text(separator)
	switch {
	case s == "":
		return splitter{s, byCharacter}
	case separator.kind == kindRegex || len(s) > 1:
		return splitter{s, byRegex}
	case s == " ":
		return splitter{s, byBlanks}
	}
	return splitter{s, byByte}
}

// setFieldSplitter takes effect from the next record.
func (r *interp) setFieldSplitter(s splitter) {
	switch {
	case r.csv:
		s = splitter{",", byCSV}
	case s.how == byByte && r.terminator.text == "": // in a paragraph, newline parts fields too
		s = splitter{"[" + `\`[:strings.Count(`\]^-[`, s.text)] + s.text + "\n]", byRegex}
	case s.how == byRegex || s.how == byContent:
		r.dynamic(s.text) // a mistake in it is reported at once
	}
	r.fieldSplitter = s
}

func (r *interp) addSpan(p *splitting, start, end int) {
	if len(p.spans) == cap(p.spans) {
		r.growSpans(p)
	}
	p.spans = append(p.spans, span{start, end})
}

func (r *interp) growSpans(p *splitting) {
	var err error
	p.spans, err = budget.Grow(r.meter, p.spans, 16, 16)
	r.check(err)
}

// cut goes on splitting s until it has the fields wanted, or all.
func (r *interp) cut(p *splitting, with splitter, s string, want int) {
	from := p.pos
	switch {
	case s == "":
		p.done = true
	case with.how == byBlanks:
		r.cutAtBlanks(p, s, want)
	case with.how == byByte:
		r.cutAtByte(p, s, with.text[0], want)
	default:
		r.cutWhole(p, with, s)
		p.pos, p.done = len(s), true
	}
	r.scan(p.pos - from)
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

func (r *interp) cutAtBlanks(p *splitting, s string, want int) {
	i := p.pos
	for len(p.spans) < want {
		for i < len(s) && chars.IsFieldGap(s[i]) {
			i++
		}
		if i == len(s) {
			break
		}
		start := i
		for ; i+8 <= len(s); i += 8 { // on to the first byte that is a space or less
			w := chars.Load64(s[i:])
			if low := (w - lowBits*'!') &^ w & highBits; low != 0 {
				i += bits.TrailingZeros64(low) / 8
				break
			}
		}
		for i < len(s) && !chars.IsFieldGap(s[i]) {
			i++
		}
		r.addSpan(p, start, i)
	}
	p.pos, p.done = i, i == len(s)
}

func (r *interp) cutAtByte(p *splitting, s string, separator byte, want int) {
	for i := p.pos; len(p.spans) < want; i++ {
		for ; i+8 <= len(s); i += 8 {
			w := chars.Load64(s[i:]) ^ lowBits*uint64(separator)
			if zero := (w - lowBits) &^ w & highBits; zero != 0 {
				i += bits.TrailingZeros64(zero) / 8
				break
			}
		}
		for i < len(s) && s[i] != separator {
			i++
		}
		r.addSpan(p, p.pos, i)
		if p.pos = i + 1; i == len(s) {
			p.done = true
			return
		}
	}
}

func (r *interp) cutWhole(p *splitting, with splitter, s string) {
	switch with.how {
	case byCharacter:
		for i := 0; i < len(s); {
			size := r.charSize(s[i:])
			r.addSpan(p, i, i+size)
			i += size
		}
	case byRegex:
		r.cutAtMatches(p, r.dynamic(with.text), s)
	case byContent:
		r.cutByContent(p, r.dynamic(with.text), s)
	case byCSV:
		r.cutCSV(p, s)
	default:
		i := 0
		r.eachWidth(with.text, func(skip, width int) bool {
			start := i + r.skipChars(s[i:], skip)
			i = start + r.skipChars(s[start:], width)
			r.addSpan(p, start, i)
			return i < len(s)
		})
	}
}

func (r *interp) cutAtMatches(p *splitting, separator *regex.Matcher, s string) {
	field := 0
	for from := 0; from < len(s); {
		start, end := r.span(separator, s, from)
		if start < 0 {
			break
		} else if start == end {
			from = end + r.charSize(s[end:])
			continue
		}
		r.addSpan(p, field, start)
		field, from = end, end
	}
	r.addSpan(p, field, len(s))
}

// cutByContent takes no empty field that touches the one before it.
func (r *interp) cutByContent(p *splitting, content *regex.Matcher, s string) {
	for from, lastEnd := 0, -1; from <= len(s); {
		start, end := r.span(content, s[from:], 0)
		if start < 0 {
			break
		}
		if start, end = from+start, from+end; end == lastEnd {
			from += r.charSize(s[from:])
			continue
		}
		r.addSpan(p, start, end)
		from, lastEnd = end, end
	}
}

// cutCSV leaves the quotes in the spans; see unquote.
func (r *interp) cutCSV(p *splitting, s string) {
	for start, i, quoted := 0, 0, false; i <= len(s); i++ {
		switch {
		case i == len(s) || s[i] == ',' && !quoted:
			r.addSpan(p, start, i)
			start = i + 1
		case s[i] == '"' && s[start] == '"':
			quoted = !quoted
		}
	}
}

func unquote(field string) string {
	if inner, quoted := strings.CutPrefix(field, `"`); quoted {
		return strings.ReplaceAll(strings.TrimSuffix(inner, `"`), `""`, `"`)
	}
	return field
}

// eachWidth reads FIELDWIDTHS, in which a width may follow "SKIP:" and the last may be "*".
func (r *interp) eachWidth(widths string, visit func(skip, width int) bool) {
	r.scan(8 * len(widths))
	for item := range strings.FieldsSeq(widths) {
		skipText, widthText, skips := strings.Cut(item, ":")
		if !skips {
			skipText, widthText = "0", item
		}
		skip, skipErr := strconv.Atoi(skipText)
		width, err := strconv.Atoi(widthText)
		if widthText == "*" {
			width, err = allFields, nil
		}
		if skipErr != nil || err != nil || skip < 0 || width <= 0 {
			r.fatal("invalid FIELDWIDTHS value, near `%s'", item)
		}
		if !visit(skip, width) {
			return
		}
	}
}
