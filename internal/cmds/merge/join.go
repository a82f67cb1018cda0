package merge

import (
	"bytes"
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

var joinSpec = getopt.Spec{
	Usage: "[OPTION]... FILE1 FILE2\nPrint a line for each pair of lines of two sorted files that have the same join field.",
	Options: []string{
		"a=FILENUM", "v=FILENUM", "e=EMPTY", "i|ignore-case", "j=FIELD", "1=FIELD", "2=FIELD", "o=FORMAT", "t=CHAR",
		"check-order", "nocheck-order", "header", "z|zero-terminated",
	},
}

const (
	blanks  = -1 // as the separator
	rowSize = 56
)

// column is a field of the output. A side of -1 is the join field.
type column struct{ side, field int }

type row struct {
	line, key []byte
	plain     bool // the key comes first, and the rest can be printed as it is
}

type joiner struct {
	pair
	keyField               [2]int // from 1; 0 until it is set
	separator              int
	printLone              [2]bool
	onlyLone, fold, header bool
	filler                 string
	format                 []column
	auto                   bool
	widths                 [2]int // under -o auto
	lineNumber             [2]int
	lastKey                [2][]byte
	fields                 [2][][]byte
	groups                 [2][]row // the lines with one key, and then the next line
}

func join(_ context.Context, c *command.Call) error {
	options, names, err := joinSpec.Parse(c)
	if err != nil {
		return err
	}
	j := &joiner{pair: pair{Call: c, names: names, terminator: '\n'}, separator: blanks}
	for _, o := range options {
		if len(names) > 2 && (o.Name == "j" || o.Name == "o") {
			return command.Decline("the old forms -j1 FIELD and -o FIELD FIELD")
		} else if err := j.configure(o); err != nil {
			return err
		}
	}
	if j.keyField = [2]int{max(j.keyField[0], 1) - 1, max(j.keyField[1], 1) - 1}; len(names) == 2 && names[0] == "-" && names[1] == "-" {
		return c.Fatal(1, "both files cannot be standard input")
	} else if err := j.open(&joinSpec); err != nil {
		return err
	}
	j.run()
	return j.finish()
}

func (j *joiner) number(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, j.Fatal(1, "invalid field number: %s", gnu.Curly(text))
	}
	return n, nil
}

func (j *joiner) configure(o getopt.Option) error {
	switch j.take(o.Name); o.Name {
	case "a", "v":
		if o.Value != "1" && o.Value != "2" {
			return j.Fatal(1, "invalid field number: %s", gnu.Curly(o.Value))
		}
		j.printLone[o.Value[0]-'1'], j.onlyLone = true, j.onlyLone || o.Name == "v"
	case "e":
		if j.filler != "" && j.filler != o.Value {
			return j.Fatal(1, "conflicting empty-field replacement strings")
		}
		j.filler = o.Value
	case "i":
		j.fold = true
	case "header":
		j.header = true
	case "1", "2", "j":
		n, err := j.number(o.Value)
		for side, name := range []string{"1", "2"} {
			if old := j.keyField[side]; err == nil && (o.Name == "j" || o.Name == name) {
				if j.keyField[side] = n; old != 0 && old != n {
					return j.Fatal(1, "incompatible join fields %d, %d", old, n)
				}
			}
		}
		return err
	case "t":
		separator := cmp.Or(strings.Replace(o.Value, `\0`, "\x00", 1), "\n")
		if len(separator) > 1 {
			return j.Fatal(1, "multi-character tab %s", gnu.Curly(o.Value))
		} else if j.separator != blanks && j.separator != int(separator[0]) {
			return j.Fatal(1, "incompatible tabs")
		}
		j.separator = int(separator[0])
	case "o":
		return j.addFormat(o.Value)
	}
	return nil
}

func (j *joiner) addFormat(list string) error {
	if list == "auto" {
		j.auto = true
		return nil
	}
	for item := range strings.SplitSeq(strings.NewReplacer(" ", ",", "\t", ",").Replace(list), ",") {
		switch {
		case item == "0":
			j.format = append(j.format, column{side: -1})
		case strings.HasPrefix(item, "1."), strings.HasPrefix(item, "2."):
			n, err := j.number(item[2:])
			if err != nil {
				return err
			}
			j.format = append(j.format, column{int(item[0] - '1'), n - 1})
		case item != "" && item[0] >= '0' && item[0] <= '2':
			return j.Fatal(1, "invalid field specifier: %s", gnu.Curly(item))
		default:
			return j.Fatal(1, "invalid file number in field spec: %s", gnu.Curly(item))
		}
	}
	return nil
}

func skipBlanks(line []byte) []byte {
	for len(line) > 0 && chars.IsFieldGap(line[0]) {
		line = line[1:]
	}
	return line
}

// split returns up to most fields. Blanks at the end of a line leave an empty one.
func (j *joiner) split(side int, line []byte, most int) [][]byte {
	fields := j.fields[side][:0]
	if j.separator == blanks {
		line = skipBlanks(line)
	}
	for more := len(line) > 0; more && len(fields) < most; {
		end := 0
		if j.separator == blanks {
			for end < len(line) && !chars.IsFieldGap(line[end]) {
				end++
			}
		} else if end = bytes.IndexByte(line, byte(j.separator)); end < 0 || j.separator == '\n' {
			end = len(line)
		}
		if len(fields) == cap(fields) {
			var err error
			if fields, err = budget.Grow(j.Meter, fields, 1, 24); err != nil {
				j.err = err
				break
			}
		}
		if fields, more = append(fields, line[:end]), end < len(line); more {
			if line = line[end+1:]; j.separator == blanks {
				line = skipBlanks(line)
			}
		}
	}
	j.fields[side] = fields
	return fields
}

func field(fields [][]byte, i int) []byte {
	if i < len(fields) {
		return fields[i]
	}
	return nil
}

func (j *joiner) order(a, b []byte) int {
	if !j.fold {
		return bytes.Compare(a, b)
	}
	upper := func(c byte) int {
		if 'a' <= c && c <= 'z' {
			c -= 'a' - 'A'
		}
		return int(c)
	}
	for i := range min(len(a), len(b)) {
		if difference := upper(a[i]) - upper(b[i]); difference != 0 {
			return difference
		}
	}
	return len(a) - len(b)
}

// joint is what parts the fields of the output.
func (j *joiner) joint() byte {
	if j.separator == blanks {
		return ' '
	}
	return byte(j.separator)
}

func (j *joiner) isPlain(side int, line []byte) bool {
	if j.keyField[side] > 0 || j.format != nil || j.auto || j.filler != "" || j.separator == '\n' {
		return false
	}
	for i, last := 0, byte(' '); j.separator == blanks && i < len(line); i, last = i+1, line[i] {
		if line[i] <= ' ' && (line[i] != ' ' || last == ' ') {
			return false
		}
	}
	return true
}

// read adds a line to a side's group, and reports whether there was one.
func (j *joiner) read(side int) bool {
	line, group := j.next(side), j.groups[side]
	if line != nil && len(group) == cap(group) {
		group, j.err = budget.Grow(j.Meter, group, 1, rowSize)
	}
	if line == nil || j.err != nil {
		return false
	}
	j.groups[side] = group[:len(group)+1] // with the room of the line that was last there
	r := &j.groups[side][len(group)]
	r.line = j.keep(r.line, line)
	if r.plain = j.isPlain(side, r.line); r.plain {
		r.key = r.line
		if end := bytes.IndexByte(r.line, j.joint()); end >= 0 {
			r.key = r.line[:end]
		}
	} else {
		r.key = field(j.split(side, r.line, j.keyField[side]+1), j.keyField[side])
	}
	if j.lineNumber[side]++; j.checks(side) && j.order(j.lastKey[side], r.key) > 0 {
		j.complain(side, "%s:%d: is not sorted: %s", j.names[side], j.lineNumber[side], r.line)
	}
	j.lastKey[side] = j.keep(j.lastKey[side], r.key)
	return j.err == nil
}

// replace reads the next line in place of a side's group.
func (j *joiner) replace(side int) bool {
	j.groups[side] = j.groups[side][:0]
	return j.read(side)
}

func (j *joiner) first(side int) *row {
	if len(j.groups[side]) == 0 {
		return nil
	}
	return &j.groups[side][0]
}

func (j *joiner) printAlone(side int) {
	if j.printLone[side] {
		var rows [2]*row
		rows[side] = j.first(side)
		j.print(rows)
	}
}

func (j *joiner) run() {
	const all = 1 << 30
	for side := range 2 {
		if j.replace(side) && j.auto {
			j.widths[side] = len(j.split(side, j.first(side).line, all))
		}
	}
	if j.header && (j.first(0) != nil || j.first(1) != nil) {
		j.print([2]*row{j.first(0), j.first(1)})
		j.lastKey[0], j.lastKey[1] = j.lastKey[0][:0], j.lastKey[1][:0]
		j.replace(0)
		j.replace(1)
	}
	for j.first(0) != nil && j.first(1) != nil && j.err == nil {
		if order := j.order(j.first(0).key, j.first(1).key); order == 0 {
			j.joinGroups()
		} else {
			side := max(min(order, 1), 0)
			j.printAlone(side)
			j.replace(side)
			j.unpaired = true
		}
	}
	for side := range 2 {
		for j.first(side) != nil && j.err == nil && (j.printLone[side] || !j.unchecked && !j.disordered[side]) {
			j.printAlone(side)
			j.replace(side)
		}
	}
}

func (j *joiner) joinGroups() {
	var sizes [2]int
	for side := range 2 {
		for sizes[side] = 1; j.read(side) && j.order(j.groups[side][sizes[side]].key, j.first(side).key) == 0; {
			sizes[side]++
		}
	}
	for a := 0; a < sizes[0] && !j.onlyLone; a++ {
		for b := 0; b < sizes[1] && j.err == nil; b++ {
			j.print([2]*row{&j.groups[0][a], &j.groups[1][b]})
		}
	}
	for side, size := range sizes {
		group := j.groups[side]
		last := len(group) - 1
		group[0], group[last] = group[last], group[0]
		j.groups[side] = group[:len(group)-size]
	}
}

func (j *joiner) print(rows [2]*row) {
	if rows[0] != nil && rows[1] != nil && rows[0].plain && rows[1].plain {
		_, _ = j.Stdout.Write(rows[0].line) // errors stick
		_, _ = j.Stdout.Write(rows[1].line[len(rows[1].key):])
	} else {
		j.printFields(rows)
	}
	if err := j.Stdout.WriteByte(j.terminator); err != nil {
		j.err = err
	}
}

func (j *joiner) printFields(rows [2]*row) {
	var fields [2][][]byte
	var key []byte
	for side := 1; side >= 0; side-- {
		if r := rows[side]; r != nil {
			fields[side], key = j.split(side, r.line, len(r.line)+1), r.key
		}
	}
	separator, started := j.joint(), false
	put := func(text []byte) { // errors stick
		if started {
			_ = j.Stdout.WriteByte(separator)
		}
		if started = true; len(text) == 0 {
			j.Stdout.Print(j.filler)
		}
		_, _ = j.Stdout.Write(text)
	}
	for _, c := range j.format {
		if c.side < 0 {
			put(key)
		} else {
			put(field(fields[c.side], c.field))
		}
	}
	if j.format == nil {
		put(key)
		for side := range 2 {
			width := len(fields[side])
			if j.auto {
				width = j.widths[side]
			}
			for i := range width {
				if i != j.keyField[side] {
					put(field(fields[side], i))
				}
			}
		}
	}
	if err := j.Meter.Work(8 * (len(fields[0]) + len(fields[1]))); err != nil {
		j.err = err
	}
}
