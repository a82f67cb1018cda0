package diff

import (
	"bytes"

	"github.com/whelk-sh/whelk/ext/git/internal/repo"
	"github.com/whelk-sh/whelk/internal/textdiff"
)

// Spacing says which differences of white space are disregarded.
type Spacing uint8

// The choices, from the strictest.
const (
	ExactSpace Spacing = iota
	IgnoreCR
	IgnoreTrailing
	IgnoreAmount
	IgnoreAll
)

const blanks = " \t\r\n\v\f"

func (s Spacing) key(dst, line []byte) []byte {
	if s == IgnoreCR {
		return append(dst, bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))...)
	}
	gap := false
	for _, b := range bytes.TrimRight(line, blanks) {
		if s != IgnoreTrailing && (b == ' ' || '\t' <= b && b <= '\r') {
			gap = s == IgnoreAmount
			continue
		} else if gap {
			dst = append(dst, ' ')
		}
		dst, gap = append(dst, b), false
	}
	return dst
}

// Lines cuts data into lines, in the current scope.
func Lines(r *repo.Repo, data []byte) textdiff.Text { return repo.Must(textdiff.Split(r.Meter, data)) }

// Edits compares two texts, and places each insertion or removal that could stand at several lines where git would.
func Edits(r *repo.Repo, a, b textdiff.Text, spacing Spacing) []textdiff.Edit {
	options := textdiff.Options{Horizon: maxSlide}
	if spacing != ExactSpace {
		options.Key = spacing.key
	}
	edits := repo.Must(textdiff.Compare(r.Meter, a, b, options))
	for i := range edits {
		e := &edits[i]
		text, lines, room := b, e.New, e.New.Start
		if e.New.Len() == 0 {
			text, lines = a, e.Old
		} else if e.Old.Len() > 0 {
			continue
		}
		if i > 0 {
			room -= edits[i-1].New.End + 1
		}
		up := bestSlide(r, text, lines, min(room, maxSlide, lines.Len()+1))
		e.Old, e.New = textdiff.Range{Start: e.Old.Start - up, End: e.Old.End - up}, textdiff.Range{Start: e.New.Start - up, End: e.New.End - up}
	}
	return edits
}

const maxSlide = 100

// bestSlide is how far up a block should go for its edges to fall at blank lines and shallow indentation.
func bestSlide(r *repo.Repo, text textdiff.Text, block textdiff.Range, room int) (best int) {
	reach := 0
	for reach < room && bytes.Equal(text.Line(block.Start-reach-1), text.Line(block.End-reach-1)) {
		reach++
	}
	var bestIndent, bestPenalty int
	for up := reach; up >= 0 && reach > 0; up-- {
		r.Work(500)
		indent, penalty := scoreCut(text, block.Start-up)
		endIndent, endPenalty := scoreCut(text, block.End-up)
		indent, penalty = indent+endIndent, penalty+endPenalty
		if up == reach || 60*min(max(indent-bestIndent, -1), 1)+penalty-bestPenalty <= 0 {
			best, bestIndent, bestPenalty = up, indent, penalty
		}
	}
	return best
}

// indentOf is -1 for a blank line.
func indentOf(line []byte) (indent int) {
	for _, b := range line {
		switch {
		case indent >= 200 || b != ' ' && (b < '\t' || b > '\r'):
			return min(indent, 200)
		case b == ' ':
			indent++
		case b == '\t':
			indent += 8 - indent%8
		}
	}
	return -1
}

// nearestText counts blank lines from a line on, up or down, and gives the indentation beyond them.
func nearestText(text textdiff.Text, from, step int) (blank, indent int) {
	for at := from; 0 <= at && at < text.Len(); at += step {
		if indent = indentOf(text.Line(at)); indent >= 0 {
			return blank, indent
		} else if blank++; blank == 20 {
			return blank, 0
		}
	}
	return blank, -1
}

// scoreCut judges a cut before a line, with the weights of git's indent heuristic. Lower is better.
func scoreCut(text textdiff.Text, at int) (indent, penalty int) {
	blankBefore, before := nearestText(text, at-1, -1)
	blankAfter, after := nearestText(text, at+1, 1)
	if indent = -1; at < text.Len() {
		indent = indentOf(text.Line(at))
	} else {
		penalty += 21
	}
	if at == 0 {
		penalty++
	}
	if blankAfter++; indent >= 0 {
		blankAfter = 0
	} else {
		indent = after
	}
	penalty += 6*blankAfter - 30*(blankBefore+blankAfter)
	switch spaced := blankBefore+blankAfter > 0; {
	case indent < 0 || before < 0 || indent == before:
	case indent > before && spaced:
		penalty += 10
	case indent > before:
		penalty -= 4
	case spaced:
		penalty += 17
	case after > indent:
		penalty += 24
	default:
		penalty += 23
	}
	return indent, penalty
}
