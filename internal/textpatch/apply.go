package textpatch

import (
	"bytes"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/textdiff"
)

// Target is a text that hunks are applied to, in order. Its memory stays charged to the meter.
type Target struct {
	// LooseSpace lets any run of blanks match any other.
	LooseSpace bool

	meter  *budget.Meter
	text   textdiff.Text
	result []byte
	copied int // old lines dealt with
	offset int // how far from its stated place the last hunk was found
	growth int
	err    error
}

// NewTarget starts to patch content.
func NewTarget(m *budget.Meter, content []byte) (*Target, error) {
	text, err := textdiff.Split(m, content)
	return &Target{meter: m, text: text}, err
}

// Growth is how many lines the hunks so far have added.
func (t *Target) Growth() int { return t.growth }

// Locate returns the line, counted from 1, nearest to the expected one at which h fits when up to fuzz
// lines of context at each end are disregarded. It returns 0 if there is none.
func (t *Target) Locate(h *Hunk, fuzz int) (int, error) {
	guess, lines := h.First()+t.offset, t.text.Len()
	if len(h.Old) == 0 {
		return max(guess, 1), nil
	}
	before, after := h.Context()
	skipHead, skipTail := fuzz+before-max(before, after), fuzz+after-max(before, after)
	low, high := max(t.copied+1-(before-max(skipHead, 0)), 1), lines-len(h.Old)+max(skipTail, 0)+1
	// Less context at one end than at the other means that the hunk lies at that end of the file.
	if skipHead < 0 && h.First() <= 1 {
		high = min(high, 1)
	}
	if skipTail < 0 {
		low = max(low, high)
	}
	return t.nearest(h, guess, low, high, max(skipHead, 0), max(skipTail, 0))
}

// LocateWhole is Locate with no fuzz, where the caller says at which ends of the text h must lie.
func (t *Target) LocateWhole(h *Hunk, atStart, atEnd bool) (int, error) {
	before, _ := h.Context()
	low, high := max(t.copied+1-before, 1), t.text.Len()-len(h.Old)+1
	if atEnd {
		low = max(low, high)
	}
	if atStart {
		high = min(high, 1)
	}
	return t.nearest(h, h.First(), low, high, 0, 0)
}

func (t *Target) nearest(h *Hunk, guess, low, high, skipHead, skipTail int) (int, error) {
	guess = max(min(guess, high), low)
	for distance := 0; low <= high && t.err == nil && (guess+distance <= high || guess-distance >= low); distance++ {
		if at := guess + distance; at <= high && t.fits(h, at, skipHead, skipTail) {
			return at, t.err
		}
		if at := guess - distance; distance > 0 && at >= low && t.fits(h, at, skipHead, skipTail) {
			return at, t.err
		}
	}
	return 0, t.err
}

func (t *Target) fits(h *Hunk, at, skipHead, skipTail int) bool {
	for i := skipHead; i < len(h.Old)-skipTail; i++ {
		have, want := t.text.Line(at-1+i), h.Old[i].Text
		if t.err = t.meter.Work(10 + min(len(have), len(want))/4); t.err != nil || !bytes.Equal(have, want) && (!t.LooseSpace || !similar(have, want)) {
			return false
		}
	}
	return true
}

func similar(a, b []byte) bool {
	a, b = bytes.TrimRight(a, " \t\n"), bytes.TrimRight(b, " \t\n")
	for len(a) > 0 && len(b) > 0 {
		restA, restB := bytes.TrimLeft(a, " \t"), bytes.TrimLeft(b, " \t")
		if (len(restA) < len(a)) != (len(restB) < len(b)) || restA[0] != restB[0] {
			return false
		}
		a, b = restA[1:], restB[1:]
	}
	return len(a) == len(b)
}

// LineEndingsDiffer reports whether only one of h and the text has CR LF, which explains why h does not fit.
func (t *Target) LineEndingsDiffer(h *Hunk) bool {
	if len(h.Old) == 0 || t.text.Len() == 0 {
		return false
	}
	crlf := []byte("\r\n")
	return bytes.HasSuffix(h.Old[0].Text, crlf) != bytes.HasSuffix(t.text.Line(min(max(h.First(), 1), t.text.Len())-1), crlf)
}

// Apply makes the changes of h at a line that Locate gave. It reports false if an earlier hunk has gone past them.
func (t *Target) Apply(h *Hunk, at int) bool {
	if before, _ := h.Context(); at-1+before < t.copied {
		return false
	}
	line := at - 1
	h.Walk(func(mark byte, text []byte) {
		if mark != ' ' {
			t.copyTo(line)
		}
		switch mark {
		case '+':
			t.write(text)
		case '-':
			t.copied++
			fallthrough
		default:
			line++
		}
	})
	t.offset, t.growth = at-h.First(), t.growth+len(h.New)-len(h.Old)
	return true
}

func (t *Target) copyTo(line int) {
	if line = min(line, t.text.Len()); line > t.copied {
		t.write(t.text.Lines(textdiff.Range{Start: t.copied, End: line}))
		t.copied = line
	}
}

func (t *Target) write(text []byte) {
	if t.err != nil {
		return
	}
	if t.result, t.err = budget.Grow(t.meter, t.result, len(text)+1, 1); t.err != nil {
		return
	}
	if n := len(t.result); n > 0 && t.result[n-1] != '\n' {
		t.result = append(t.result, '\n')
	}
	t.result = append(t.result, text...)
}

// Result is the patched text. No hunk may be applied afterwards.
func (t *Target) Result() ([]byte, error) {
	t.copyTo(t.text.Len())
	return t.result, t.err
}
