package column

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// table splits each line twice, to measure and to print, rather than hold every cell.
type table struct {
	*layout
	names, cells []string
	separators   string
	greedy       bool
	limit        int
	columns      []format
	order        []int
}

type format struct {
	width                 int
	right, hidden, placed bool
}

func (t *table) split(line string) (err error) {
	for t.cells = t.cells[:0]; line != "" || !t.greedy && len(t.cells) > 0; {
		if t.greedy {
			if line = strings.TrimLeft(line, t.separators); line == "" {
				break
			}
		}
		if len(t.cells) == cap(t.cells) {
			if t.cells, err = budget.Grow(t.Meter, t.cells, 1, 64); err != nil {
				return err
			}
		}
		end := strings.IndexAny(line, t.separators)
		if end < 0 || len(t.cells)+1 == t.limit {
			t.cells = append(t.cells, line)
			break
		}
		_, size := utf8.DecodeRuneInString(line[end:])
		t.cells, line = append(t.cells, line[:end]), line[end+size:]
	}
	return t.Meter.Work(20 + 30*len(t.cells))
}

// visibleWidth leaves out the sequences that set colours.
func visibleWidth(cell string) (width int) {
	for width < len(cell) && cell[width]-' ' <= '~'-' ' {
		width++
	}
	if cell = cell[width:]; cell == "" {
		return width
	}
	for strings.IndexByte(cell, '\x1b') >= 0 {
		before, rest, _ := strings.Cut(cell, "\x1b[")
		after, isColour := strings.CutPrefix(strings.TrimLeft(rest, "0123456789;"), "m")
		if !isColour {
			break
		}
		width, cell = width+gnu.Width(before), after
	}
	return width + gnu.Width(cell)
}

func (t *table) measure(cells []string) {
	for i, cell := range cells {
		if i == len(t.columns) {
			t.columns = append(t.columns, format{})
		}
		t.columns[i].width = max(t.columns[i].width, visibleWidth(cell))
	}
}

// each visits the columns that an option lists by name or by number.
func (t *table) each(option string, visit func(i int)) error {
	for name := range strings.SplitSeq(t.options[option], ",") {
		n, err := strconv.Atoi(name)
		if err != nil {
			n = slices.Index(t.names, name) + 1
		}
		switch {
		case name == "" || n > len(t.columns):
		case name == "0" && option == "R", name == "-" && option == "H":
			for i := range t.columns {
				if name == "0" || i >= len(t.names) {
					visit(i)
				}
			}
		case n < 1:
			return t.Fatal(1, "undefined column name '%s'", name)
		default:
			visit(n - 1)
		}
		if err := t.Meter.Work(10 * len(t.columns)); err != nil {
			return err
		}
	}
	return nil
}

func (t *table) arrange() error {
	place := func(i int) {
		if c := &t.columns[i]; !c.hidden && !c.placed {
			c.placed, t.order = true, append(t.order, i)
		}
	}
	err := t.each("R", func(i int) { t.columns[i].right = true })
	err = cmp.Or(err, t.each("H", func(i int) { t.columns[i].hidden = true }), t.each("O", place))
	for i := range t.columns {
		place(i)
	}
	return err
}

func (l *layout) table() (err error) {
	t := table{layout: l, separators: cmp.Or(l.options["s"], " \t"), greedy: !l.has("s")}
	if t.limit, err = l.number("l", "columns limit", 0); err != nil {
		return err
	}
	if l.has("N") {
		t.names = strings.Split(l.options["N"], ",")
	}
	t.measure(t.names)
	for i, line := range l.lines {
		if err := t.split(line); err != nil {
			return err
		}
		if t.measure(t.cells); l.has("J") && len(t.cells) > len(t.names) {
			return l.Fatal(1, "line %d: for JSON the name of the column %d is required", i+1, len(t.names)+1)
		}
	}
	if err := t.arrange(); err != nil {
		return err
	}
	if l.has("J") {
		return t.printJSON()
	}
	gap := "  "
	if l.has("o") {
		gap = l.options["o"]
	}
	if t.names != nil && !l.has("d") {
		t.printRow(t.names, gap)
	}
	for i := 0; i < len(l.lines) && err == nil; i++ {
		err = cmp.Or(t.split(l.lines[i]), t.Meter.Work(10*len(t.order)), l.Stdout.Err())
		t.printRow(t.cells, gap)
	}
	return err
}

func (t *table) pad(n int) {
	const spaces = "                                                                "
	for ; n > 0; n -= len(spaces) {
		_, _ = t.Stdout.WriteString(spaces[:min(n, len(spaces))]) // errors stick
	}
}

func (t *table) printRow(cells []string, gap string) {
	for n, i := range t.order {
		cell, last := "", n == len(t.order)-1
		if i < len(cells) {
			cell = cells[i]
		}
		room := t.columns[i].width - visibleWidth(cell)
		if t.columns[i].right && (cell != "" || !last) {
			t.pad(room)
			room = 0
		}
		if _, _ = t.Stdout.WriteString(cell); !last {
			t.pad(room)
			_, _ = t.Stdout.WriteString(gap)
		}
	}
	t.Stdout.Print("\n")
}

func (t *table) printJSON() error {
	t.Stdout.Print("{\n   ", gnu.JSONString(strings.ToLower(cmp.Or(t.options["n"], "table"))), ": [\n      ")
	for row, line := range t.lines {
		if err := cmp.Or(t.split(line), t.Stdout.Err()); err != nil {
			return err
		}
		t.Stdout.Print(","[:min(row, 1)], "{")
		for n, i := range t.order {
			value := "null"
			if i < len(t.cells) && t.cells[i] != "" {
				value = gnu.JSONString(t.cells[i])
			}
			t.Stdout.Print(","[:min(n, 1)], "\n         ", gnu.JSONString(strings.ToLower(t.names[i])), ": ", value)
		}
		t.Stdout.Print("\n      }")
	}
	t.Stdout.Print("\n   ]\n}\n")
	return nil
}
