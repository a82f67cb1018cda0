package textdiff

import (
	"bytes"

	"github.com/whelk-sh/whelk/internal/budget"
)

// Origin says which of two revisions changed a region of their base.
type Origin uint8

// The origins of a change.
const (
	Ours Origin = iota
	Theirs
	Both     // in the same way
	Conflict // in different ways
)

// Region is a part of the base that one revision or both changed. Changes that touch form one region.
type Region struct {
	Base, Ours, Theirs Range
	Origin             Origin
}

// Regions compares two revisions with their base. The result stays charged to m.
func Regions(m *budget.Meter, base, ours, theirs Text) (regions []Region, err error) {
	var pending [2][]Edit // from each revision to the base
	for i, revision := range [2]Text{ours, theirs} {
		if pending[i], err = Compare(m, revision, base, Options{Horizon: 100}); err != nil {
			return nil, err
		}
		defer releaseEdits(m, pending[i])
	}
	var shift [2]int // how far each revision's lines are ahead of the base's
	for len(pending[0])+len(pending[1]) > 0 {
		start := base.Len()
		for _, edits := range pending {
			if len(edits) > 0 {
				start = min(start, edits[0].New.Start)
			}
		}
		end, before := start, shift
		var changed [2]bool
		for grew := true; grew; {
			grew = false
			for i, edits := range pending {
				if len(edits) > 0 && edits[0].New.Start <= end {
					end, shift[i] = max(end, edits[0].New.End), edits[0].Old.End-edits[0].New.End
					pending[i], changed[i], grew = edits[1:], true, true
				}
			}
		}
		r := Region{Range{start, end}, Range{start + before[0], end + shift[0]}, Range{start + before[1], end + shift[1]}, Conflict}
		switch {
		case !changed[1]:
			r.Origin = Ours
		case !changed[0]:
			r.Origin = Theirs
		case bytes.Equal(ours.Lines(r.Ours), theirs.Lines(r.Theirs)):
			r.Origin = Both
		}
		if regions, err = budget.Grow(m, regions, 1, 56); err != nil {
			return nil, err
		}
		regions = append(regions, r)
	}
	return regions, nil
}
