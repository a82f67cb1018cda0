package textpatch

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/internal/budget"
)

// Line is a line of a hunk.
type Line struct {
	Text    []byte // with its newline, if it has one
	Changed bool   // removed from the old text or added to the new one
}

// Hunk is one change with its context. The unchanged lines of Old and New pair up.
type Hunk struct {
	// OldStart and NewStart count from 1. For a side with no lines, they give the line before.
	OldStart, NewStart int
	Old, New           []Line
	Section            string // what follows the header, such as a function's name
}

// Reverse makes the hunk undo itself.
func (h *Hunk) Reverse() {
	h.OldStart, h.NewStart, h.Old, h.New = h.NewStart, h.OldStart, h.New, h.Old
}

// First is the number of the old line at which the hunk says it starts.
func (h *Hunk) First() int {
	if len(h.Old) == 0 {
		return h.OldStart + 1
	}
	return h.OldStart
}

// Context counts the unchanged lines at each end.
func (h *Hunk) Context() (before, after int) {
	n := min(len(h.Old), len(h.New))
	for before < n && !h.Old[before].Changed && !h.New[before].Changed {
		before++
	}
	for after < n && !h.Old[len(h.Old)-1-after].Changed && !h.New[len(h.New)-1-after].Changed {
		after++
	}
	return before, after
}

// Walk visits the lines in unified order, each with its mark: ' ', '-' or '+'.
func (h *Hunk) Walk(visit func(mark byte, text []byte)) {
	for i, j := 0, 0; i < len(h.Old) || j < len(h.New); {
		switch {
		case i < len(h.Old) && h.Old[i].Changed:
			visit('-', h.Old[i].Text)
			i++
		case h.New[j].Changed:
			visit('+', h.New[j].Text)
			j++
		default:
			visit(' ', h.Old[i].Text)
			i, j = i+1, j+1
		}
	}
}

func (p *Parser) malformed(line []byte) error {
	return SyntaxError(fmt.Sprintf("malformed patch at line %d: %s", p.line, line))
}

// numbers reads "12" or "12,3", giving -1 for a missing second number.
func numbers(text string) (first, second int, ok bool) {
	a, b, two := strings.Cut(text, ",")
	x, errX := strconv.ParseUint(a, 10, 30)
	y, errY := strconv.ParseUint(b, 10, 30)
	if !two {
		return int(x), -1, errX == nil
	}
	return int(x), int(y), errX == nil && errY == nil
}

// add appends a line to each of sides, and reads the note that says it has no newline.
func (p *Parser) add(text []byte, changed bool, sides ...*[]Line) (err error) {
	if p.sees(`\`) {
		p.next()
		text = text[:len(text)-1]
	}
	for _, side := range sides {
		if *side, err = budget.Grow(p.meter, *side, 1, 32); err != nil {
			return err
		}
		*side = append(*side, Line{text, changed})
	}
	return p.meter.Work(50)
}

func (p *Parser) unified() (h Hunk, err error) {
	header := p.next()
	ranges, section, closed := strings.Cut(string(header[len("@@ -"):]), "@")
	from, to, _ := strings.Cut(ranges, "+")
	oldStart, oldLen, okOld := numbers(strings.TrimSpace(from))
	newStart, newLen, okNew := numbers(strings.TrimSpace(to))
	if !closed || !okOld || !okNew {
		return h, p.malformed(header)
	}
	h = Hunk{OldStart: oldStart, NewStart: newStart, Section: strings.TrimSuffix(strings.TrimPrefix(section, "@"), "\n")}
	oldLen, newLen = max(oldLen, -oldLen), max(newLen, -newLen)
	changes := false
	for err == nil && (len(h.Old) < oldLen || len(h.New) < newLen) {
		line := p.next()
		if line == nil && newLen-len(h.New) > 3 {
			return h, errUnexpectedEnd
		} else if line == nil {
			line = []byte(" \n") // editors drop blank lines at the end
		}
		switch roomOld, roomNew := len(h.Old) < oldLen, len(h.New) < newLen; {
		case line[0] == '-' && roomOld:
			err, changes = p.add(line[1:], true, &h.Old), true
		case line[0] == '+' && roomNew:
			err, changes = p.add(line[1:], true, &h.New), true
		case line[0] == ' ' && roomOld && roomNew:
			err = p.add(line[1:], false, &h.Old, &h.New)
		case (line[0] == '\n' || line[0] == '\t') && roomOld && roomNew:
			err = p.add(line, false, &h.Old, &h.New)
		default:
			err = p.malformed(line)
		}
	}
	if err == nil && !changes {
		err = p.malformed(header)
	}
	return h, err
}

func (p *Parser) context() (h Hunk, err error) {
	h.Section = strings.TrimLeft(strings.TrimSuffix(string(p.next()), "\n"), "*")
	if h.OldStart, err = p.contextHalf("*** ", '-', &h.Old); err != nil {
		return h, err
	}
	if h.NewStart, err = p.contextHalf("--- ", '+', &h.New); err != nil {
		return h, err
	}
	unchanged := func(lines []Line) []Line {
		return slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return l.Changed })
	}
	if err := p.meter.Reserve(32 * (len(h.Old) + len(h.New))); err != nil {
		return h, err
	}
	// A half with no changes of its own is left out.
	switch {
	case h.Old == nil:
		h.Old = unchanged(h.New)
	case h.New == nil:
		h.New = unchanged(h.Old)
	case len(unchanged(h.Old)) != len(unchanged(h.New)):
		return h, SyntaxError(fmt.Sprintf("context mangled in hunk at line %d", p.line))
	}
	return h, nil
}

func (p *Parser) contextHalf(prefix string, mark byte, side *[]Line) (start int, err error) {
	header := p.next()
	if header == nil {
		return 0, errUnexpectedEnd
	}
	text, found := strings.CutPrefix(string(header), prefix)
	start, end, ok := numbers(strings.TrimRight(text, "*- \n"))
	if !found || !ok {
		return 0, p.malformed(header)
	}
	for err == nil && start > 0 && len(*side) <= max(end-start, 0) {
		line := p.peek()
		if len(line) < 3 || line[0] != ' ' && line[0] != '!' && line[0] != mark || line[1] != ' ' && line[1] != '\t' {
			if *side == nil {
				break
			}
			return 0, p.malformed(p.next())
		}
		line = p.next()
		err = p.add(line[2:], line[0] != ' ', side)
	}
	return start, err
}

func isNormalCommand(line string) bool {
	_, _, _, ok := normalCommand(line)
	return ok
}

func normalCommand(line string) (verb byte, from, to [2]int, ok bool) {
	at := strings.IndexAny(line, "acd")
	if at < 1 {
		return 0, from, to, false
	}
	var okFrom, okTo bool
	from[0], from[1], okFrom = numbers(line[:at])
	to[0], to[1], okTo = numbers(strings.TrimSpace(line[at+1:]))
	return line[at], from, to, okFrom && okTo
}

func (p *Parser) normal() (h Hunk, err error) {
	verb, from, to, _ := normalCommand(string(p.next()))
	h.OldStart, h.NewStart = from[0], to[0]
	read := func(mark byte, span [2]int, side *[]Line) {
		for err == nil && len(*side) <= max(span[1]-span[0], 0) {
			switch line := p.next(); {
			case line == nil:
				err = errUnexpectedEnd
			case len(line) < 3 || line[0] != mark:
				err = SyntaxError(fmt.Sprintf("'%c' followed by space or tab expected at line %d of patch", mark, p.line))
			default:
				err = p.add(line[2:], true, side)
			}
		}
	}
	if verb != 'a' {
		read('<', from, &h.Old)
	}
	if verb == 'c' && err == nil && !bytes.HasPrefix(p.next(), []byte("---")) {
		err = SyntaxError(fmt.Sprintf("'---' expected at line %d of patch", p.line))
	}
	if verb != 'd' {
		read('>', to, &h.New)
	}
	return h, err
}
