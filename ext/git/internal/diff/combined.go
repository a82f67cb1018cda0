package diff

import (
	"bytes"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/textdiff"
)

// row is a line of a combined diff: one of the result, or one that parents lost.
type row struct {
	text    []byte
	parents uint8 // those that lack it, or that lost it
	lost    bool
}

// Combined prints how a file differs from both of two parents, as diff --cc does.
// Unless always is set, it prints nothing if each change is simply one parent's.
func (p *Printer) Combined(parents [2]repo.Entry, result repo.Entry, always bool) {
	defer p.Repo.Scope()()
	data := p.Repo.Content(result)
	text, binary := Lines(p.Repo, data), repo.IsBinary(data)
	p.Repo.Reserve(200 * text.Len())
	added, lost := make([]uint8, text.Len()+1), map[int][]row{}
	for i, parent := range parents {
		before := p.Repo.Content(parent)
		old := Lines(p.Repo, before)
		p.Repo.Reserve(200 * old.Len())
		binary = binary || repo.IsBinary(before)
		for _, e := range Edits(p.Repo, old, text, p.Spacing) {
			for n := e.New.Start; n < e.New.End; n++ {
				added[n] |= 1 << i
			}
			lost[e.New.Start] = p.addLost(lost[e.New.Start], old, e.Old, 1<<i)
		}
	}
	var rows []row
	for n := range added {
		if rows = append(rows, lost[n]...); n < text.Len() {
			rows = append(rows, row{text.Line(n), added[n], false})
		}
	}
	hunks := p.denseHunks(rows)
	if hunks == nil && !always {
		return
	}
	id := result.ID
	if always {
		id = repo.ID{}
	}
	p.printf("diff --cc %s\nindex %s,%s..%s\n", Quote(p.Repo, result.Path), p.abbrev(parents[0].ID), p.abbrev(parents[1].ID), p.abbrev(id))
	if binary {
		p.printf("Binary files differ\n")
		return
	}
	p.fileLine("---", Quote(p.Repo, p.OldPrefix+result.Path))
	p.fileLine("+++", p.label(p.NewPrefix, result))
	p.printRows(rows, hunks)
}

// addLost adds the lines that a parent lost, and shares those that the other lost too.
func (p *Printer) addLost(rows []row, old textdiff.Text, lines textdiff.Range, parent uint8) []row {
	earlier, next := len(rows), 0
	for n := lines.Start; n < lines.End; n++ {
		p.Repo.Work(earlier - next)
		if i := slices.IndexFunc(rows[next:earlier], func(r row) bool { return bytes.Equal(r.text, old.Line(n)) }); i >= 0 && len(rows) == earlier {
			rows[next+i].parents |= parent
			next += i + 1
		} else {
			rows = append(rows, row{old.Line(n), parent, true})
		}
	}
	return rows
}

// denseHunks groups the changed rows, and drops the groups that only take one parent's side.
func (p *Printer) denseHunks(rows []row) (hunks []textdiff.Range) {
	for start := 0; start < len(rows); start++ {
		if rows[start].parents == 0 {
			continue
		}
		end, seen := start, uint8(0)
		for i := start; i < len(rows) && i-end < max(p.Context, 1); i++ {
			if rows[i].parents != 0 {
				end, seen = i+1, seen|rows[i].parents
			}
		}
		h := textdiff.Range{Start: start, End: min(end+p.Context, len(rows))}
		for h.Start > max(start-p.Context, 0) && !rows[h.Start-1].lost {
			h.Start--
		}
		if last := len(hunks) - 1; seen == 3 && last >= 0 && hunks[last].End >= h.Start {
			hunks[last].End = h.End
		} else if seen == 3 {
			hunks = append(hunks, h)
		}
		start = end
	}
	return hunks
}

func (p *Printer) printRows(rows []row, hunks []textdiff.Range) {
	line, at := [3]int{1, 1, 1}, 0
	advance := func(to int) (function []byte) {
		for ; at < to; at++ {
			r := rows[at]
			for i := range line {
				if (r.parents>>i&1 != 0) == r.lost {
					line[i]++
				}
			}
			if !r.lost && startsFunction(r.text) {
				function = heading(r.text, 40)
				function = append([]byte{' '}, function[:len(function)-1]...) // git drops the last character here
			}
		}
		return function
	}
	for _, h := range hunks {
		function := advance(h.Start)
		first := line
		advance(h.End)
		p.printf("@@@ -%d,%d -%d,%d +%d,%d @@@%s\n", first[0], line[0]-first[0], first[1], line[1]-first[1], first[2], line[2]-first[2], bytes.TrimSuffix(function, []byte(" ")))
		for _, r := range rows[h.Start:h.End] {
			marks := [...]string{"  ", "+ ", " +", "++"}[r.parents]
			if r.lost {
				marks = strings.ReplaceAll(marks, "+", "-")
			}
			p.printf("%s%s\n", marks, bytes.TrimSuffix(r.text, []byte("\n")))
		}
	}
}
