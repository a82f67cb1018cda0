package diff

import (
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/textdiff"
)

// columns lays out the rows of diff -y.
type columns struct {
	*printer
	half, second int // the width of a column, and where the second one starts
}

func (p *printer) sideBySide(edits []textdiff.Edit) {
	const gutter = 3
	stop := p.tabSize
	if p.showTabsAsSpaces {
		stop = 1
	}
	second := (p.width + stop + gutter) / 2 / stop * stop
	c := columns{p, max(0, min(second-gutter, p.width-second)), second}
	if c.half == 0 {
		c.second = p.width
	}
	hideCommon, leftOnly := p.on["suppress-common-lines"], p.on["left-column"]
	p.groups(edits, func(e textdiff.Edit, common bool) {
		marks := "|><"
		if common {
			if marks = " )("; hideCommon {
				return
			}
		}
		i, j := e.Old.Start, e.New.Start
		if common && leftOnly {
			j = e.New.End
		}
		for ; i < e.Old.End && j < e.New.End; i, j = i+1, j+1 {
			c.row(p.a.Line(i), marks[0], p.b.Line(j))
		}
		for ; j < e.New.End; j++ {
			c.row(nil, marks[1], p.b.Line(j))
		}
		for ; i < e.Old.End; i++ {
			c.row(p.a.Line(i), marks[2], nil)
		}
	})
}

func (c columns) row(left []byte, mark byte, right []byte) {
	if c.color && (mark == '<' || mark == '>') {
		c.Stdout.Print(map[byte]string{'<': removed, '>': added}[mark])
		defer c.Stdout.Print(reset)
	}
	leftEnds, rightEnds := len(chomp(left)) < len(left), len(chomp(right)) < len(right)
	column := c.cell(chomp(left), 0)
	if mark != ' ' {
		column = c.advance(column, (c.half+c.second-1)/2) + 1
		if mark == '|' && leftEnds != rightEnds {
			if mark = '\\'; leftEnds {
				mark = '/'
			}
		}
		_ = c.Stdout.WriteByte(mark)
	}
	if right = chomp(right); len(right) > 0 {
		c.cell(right, c.advance(column, c.second))
	}
	if leftEnds || rightEnds {
		_ = c.Stdout.WriteByte('\n')
	}
}

func (c columns) advance(from, to int) int {
	for !c.showTabsAsSpaces && from-from%c.tabSize+c.tabSize <= to && c.Stdout.WriteByte('\t') == nil {
		from += c.tabSize - from%c.tabSize
	}
	c.pad(to - from)
	return to
}

// cell prints as much of line as fits in a column, and returns its width.
func (c columns) cell(line []byte, indent int) (shown int) {
	for wanted := 0; len(line) > 0; {
		size := 0
		for size < len(line) && line[size]-' ' < 95 {
			size++
		}
		if size > 0 {
			if n := min(size, c.half-wanted); n > 0 {
				_, _ = c.Stdout.Write(line[:n])
				shown = wanted + n
			}
			wanted, line = wanted+size, line[size:]
			continue
		}
		r, size := utf8.DecodeRune(line)
		switch r {
		case '\t':
			next := wanted + c.tabSize - wanted%c.tabSize
			if wanted == shown && c.showTabsAsSpaces {
				c.pad(min(next, c.half) - shown)
				shown = min(next, c.half)
			} else if wanted == shown && next < c.half {
				_ = c.Stdout.WriteByte('\t')
				shown = next
			}
			wanted = next
		case '\r':
			_ = c.Stdout.WriteByte('\r')
			c.advance(0, indent)
			wanted, shown = 0, 0
		default:
			if size > 1 {
				wanted += gnu.RuneWidth(r)
			}
			if wanted < c.half || wanted == c.half && size > 1 {
				_, _ = c.Stdout.Write(line[:size])
				shown = wanted
			}
		}
		line = line[size:]
	}
	return shown
}
