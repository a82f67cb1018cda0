package textdiff

import (
	"iter"
	"strconv"

	"github.com/whelk-sh/whelk/internal/budget"
)

// NoNewline follows, in a diff, a line that has no newline of its own.
const NoNewline = "\n\\ No newline at end of file\n"

// Hunk is edits that are near each other, with the lines around them.
type Hunk struct {
	Old, New Range
	Edits    []Edit
}

// Hunks groups the edits to an old text of oldLen lines. If ignorable is not nil, the edits that it
// accepts are shown only when they are near another.
func Hunks(edits []Edit, oldLen, context int, ignorable func(Edit) bool) iter.Seq[Hunk] {
	context = min(context, oldLen+1)
	return func(yield func(Hunk) bool) {
		for rest := edits; len(rest) > 0; {
			n, matters := 1, ignorable == nil || !ignorable(rest[0])
			for ; n < len(rest); n++ {
				reach, minor := 2*context+1, ignorable != nil && ignorable(rest[n])
				if minor {
					reach = context
				}
				if rest[n].Old.Start-rest[n-1].Old.End >= reach {
					break
				}
				matters = matters || !minor
			}
			first, last := rest[0], rest[n-1]
			after := min(context, oldLen-last.Old.End)
			hunk := Hunk{
				Old:   Range{max(first.Old.Start-context, 0), last.Old.End + after},
				New:   Range{max(first.New.Start-context, 0), last.New.End + after},
				Edits: rest[:n],
			}
			if rest = rest[n:]; matters && !yield(hunk) {
				return
			}
		}
	}
}

// Header is the hunk's "@@ -1,2 +1,3 @@", with no newline.
func (h Hunk) Header() string { return "@@ -" + h.Old.unified() + " +" + h.New.unified() + " @@" }

func (r Range) unified() string {
	switch r.Len() {
	case 0:
		return strconv.Itoa(r.Start) + ",0"
	case 1:
		return strconv.Itoa(r.End)
	}
	return strconv.Itoa(r.Start+1) + "," + strconv.Itoa(r.Len())
}

// Lines yields the hunk's lines in unified order, each with its mark: ' ', '-' or '+'.
func (h Hunk) Lines(a, b Text) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		all := func(mark byte, t Text, r Range) bool {
			for i := r.Start; i < r.End; i++ {
				if !yield(mark, t.Line(i)) {
					return false
				}
			}
			return true
		}
		at := h.Old.Start
		for _, e := range h.Edits {
			if !all(' ', a, Range{at, e.Old.Start}) || !all('-', a, e.Old) || !all('+', b, e.New) {
				return
			}
			at = e.Old.End
		}
		all(' ', a, Range{at, h.Old.End})
	}
}

// Unified returns the hunks of a unified diff, with no file header. The capacity of the result stays charged to m.
func Unified(m *budget.Meter, before, after []byte, context int) ([]byte, error) {
	a, err := Split(m, before)
	if err != nil {
		return nil, err
	}
	defer a.Release(m)
	b, err := Split(m, after)
	if err != nil {
		return nil, err
	}
	defer b.Release(m)
	edits, err := Compare(m, a, b, Options{Horizon: context})
	if err != nil {
		return nil, err
	}
	defer releaseEdits(m, edits)
	var out []byte
	for hunk := range Hunks(edits, a.Len(), context, nil) {
		header := hunk.Header()
		if out, err = budget.Grow(m, out, len(header)+1, 1); err != nil {
			return nil, err
		}
		out = append(append(out, header...), '\n')
		for mark, line := range hunk.Lines(a, b) {
			if out, err = budget.Grow(m, out, 1+len(line)+len(NoNewline), 1); err != nil {
				return nil, err
			}
			if out = append(append(out, mark), line...); line[len(line)-1] != '\n' {
				out = append(out, NoNewline...)
			}
		}
	}
	return out, m.Work(len(out))
}
