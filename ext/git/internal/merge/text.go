package merge

import (
	"bytes"

	"github.com/whelk-sh/whelk/ext/git/internal/diff"
	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/textdiff"
)

// mergeText differs from diff3 as git does: what both sides share is taken out of a conflict, and near conflicts are joined.
func (m *merger) mergeText(baseData, ourData, theirData []byte, labels Options) (merged []byte, clean bool) {
	base, ours, theirs := diff.Lines(m.r, baseData), diff.Lines(m.r, ourData), diff.Lines(m.r, theirData)
	style := m.r.Config.Get("merge.conflictstyle")
	showBase := style == "diff3" || style == "zdiff3"
	regions := repo.Must(textdiff.Regions(m.r.Meter, base, ours, theirs))
	if !showBase {
		regions = m.narrow(regions, ours, theirs)
	}
	end := "\n"
	if ours.Len() > 0 && bytes.HasSuffix(ours.Line(0), []byte("\r\n")) {
		end = "\r\n"
	}
	m.r.Reserve(len(baseData) + 2*len(ourData) + 2*len(theirData) + len(regions)*(40+len(labels.Ours+labels.Base+labels.Theirs)))
	marker := func(text string) {
		if len(merged) > 0 && merged[len(merged)-1] != '\n' {
			merged = append(merged, end...)
		}
		merged = append(merged, text+end...)
	}
	at, clean := 0, true
	for _, r := range regions {
		conflict := r.Origin == textdiff.Conflict
		if r.Origin != textdiff.Theirs && (!conflict || m.Favour == "ours") {
			continue
		}
		merged, at = append(merged, ours.Lines(textdiff.Range{Start: at, End: r.Ours.Start})...), r.Ours.End
		if !conflict || m.Favour == "theirs" {
			merged = append(merged, theirs.Lines(r.Theirs)...)
			continue
		}
		clean = false
		marker("<<<<<<< " + labels.Ours)
		if merged = append(merged, ours.Lines(r.Ours)...); showBase {
			marker("||||||| " + labels.Base)
			merged = append(merged, base.Lines(r.Base)...)
		}
		marker("=======")
		merged = append(merged, theirs.Lines(r.Theirs)...)
		marker(">>>>>>> " + labels.Theirs)
	}
	return append(merged, ours.Lines(textdiff.Range{Start: at, End: ours.Len()})...), clean
}

func (m *merger) narrow(regions []textdiff.Region, ours, theirs textdiff.Text) (narrowed []textdiff.Region) {
	const nearLines = 3
	for _, r := range regions {
		if r.Origin != textdiff.Conflict {
			narrowed = append(narrowed, r)
			continue
		}
		for _, e := range diff.Edits(m.r, diff.Lines(m.r, ours.Lines(r.Ours)), diff.Lines(m.r, theirs.Lines(r.Theirs)), diff.ExactSpace) {
			part := textdiff.Region{
				Origin: textdiff.Conflict,
				Ours:   textdiff.Range{Start: r.Ours.Start + e.Old.Start, End: r.Ours.Start + e.Old.End},
				Theirs: textdiff.Range{Start: r.Theirs.Start + e.New.Start, End: r.Theirs.Start + e.New.End},
			}
			if n := len(narrowed) - 1; n >= 0 && narrowed[n].Origin == textdiff.Conflict && part.Ours.Start-narrowed[n].Ours.End <= nearLines {
				narrowed[n].Ours.End, narrowed[n].Theirs.End = part.Ours.End, part.Theirs.End
			} else {
				narrowed = append(narrowed, part)
			}
		}
	}
	return narrowed
}
