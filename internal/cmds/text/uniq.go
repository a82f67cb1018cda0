package text

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"strconv"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/chars"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
	"github.com/whelk-sh/whelk/vfs"
)

var uniqSpec = getopt.Spec{
	Usage: "[OPTION]... [INPUT [OUTPUT]]\nMerge adjacent lines that match.",
	Options: []string{
		"c|count", "d|repeated", "D|all-repeated[=METHOD]", "f|#|skip-fields=N", "group[=METHOD]", "i|ignore-case",
		"s|skip-chars=N", "u|unique", "w|check-chars=N", "z|zero-terminated",
	},
}

type merger struct {
	out                               *command.Output
	counts, noSingles, noRepeats, all bool
	grouping, foldCase                bool
	separation                        string // where empty lines go between groups
	fields, chars, width              int
	terminator                        byte
	printedGroup                      bool
}

func uniq(_ context.Context, c *command.Call) error {
	options, names, err := uniqSpec.Parse(c)
	if err != nil {
		return err
	}
	if len(names) > 2 {
		return uniqSpec.Fail(c, "extra operand %s", gnu.Curly(names[2]))
	}
	u := merger{out: c.Stdout, width: math.MaxInt, terminator: '\n'}
	if err := u.configure(c, options); err != nil {
		return err
	}
	return gnu.EachInput(c, names[:min(len(names), 1)], gnu.Messages{Read: "error reading %s"}, func(in *command.Input, _ string) error {
		if len(names) == 2 && names[1] != "-" {
			if u.out, err = c.Create(names[1], vfs.Truncate); err != nil {
				return gnu.Report(c, err, "%s", gnu.Name(names[1]))
			}
		}
		return u.run(c.Meter, in)
	})
}

func (u *merger) configure(c *command.Call, options []getopt.Option) (err error) {
	for _, option := range options {
		switch option.Name {
		case "c":
			u.counts = true
		case "d":
			u.noSingles = true
		case "D":
			u.noSingles, u.all = true, true
			u.separation, err = uniqSpec.Choose(c, "all-repeated", cmp.Or(option.Value, "none"), "none", "prepend", "separate")
		case "group":
			u.grouping = true
			u.separation, err = uniqSpec.Choose(c, "group", cmp.Or(option.Value, "separate"), "prepend", "append", "separate", "both")
		case "f":
			u.fields, err = parseAmount(c, option.Value, "fields to skip")
		case "s":
			u.chars, err = parseAmount(c, option.Value, "bytes to skip")
		case "w":
			u.width, err = parseAmount(c, option.Value, "bytes to compare")
		case "i":
			u.foldCase = true
		case "u":
			u.noRepeats = true
		case "z":
			u.terminator = 0
		}
		if err != nil {
			return err
		}
	}
	switch {
	case u.grouping && (u.counts || u.noSingles || u.noRepeats):
		return uniqSpec.Fail(c, "--group is mutually exclusive with -c/-d/-D/-u")
	case u.all && u.counts:
		return uniqSpec.Fail(c, "printing all duplicated lines and repeat counts is meaningless")
	}
	return nil
}

func parseAmount(c *command.Call, text, what string) (int, error) {
	n, err := strconv.ParseInt(text, 10, 0)
	if n < 0 || err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, c.Fatal(1, "%s: invalid number of %s", text, what)
	}
	return int(n), nil
}

func (u *merger) run(meter *command.Meter, in *command.Input) (err error) {
	reader := lines.NewReader(in, u.terminator, meter)
	defer reader.Close()
	var held, heldKey []byte // the group's first line, or under -D its latest
	var count int64
	streams := !u.counts && !u.noSingles && !u.noRepeats
	for line := reader.Next(); line != nil && u.out.Err() == nil; line = reader.Next() {
		line = reader.Trim(line)
		repeats := count > 0 && u.same(u.key(line), heldKey)
		if !repeats {
			if !streams {
				u.endGroup(held, count)
			}
			count = 0
		}
		count++
		switch {
		case streams && !repeats:
			u.startGroup()
			u.print(line)
		case u.grouping:
			u.print(line)
		case u.all && repeats:
			if count == 2 {
				u.startGroup()
			}
			u.print(held)
		}
		if !repeats || u.all {
			if held, err = budget.Grow(meter, held[:0], len(line), 1); err != nil {
				return err
			}
			held = append(held, line...)
			heldKey = u.key(held)
		}
	}
	if !streams {
		u.endGroup(held, count)
	} else if u.printedGroup && (u.separation == "append" || u.separation == "both") {
		u.print(nil)
	}
	return cmp.Or(reader.Err(), u.out.Err())
}

func (u *merger) startGroup() {
	if u.separation != "" && (u.separation == "prepend" || u.separation == "both" || u.printedGroup && u.separation != "none") {
		u.print(nil)
	}
	u.printedGroup = true
}

func (u *merger) endGroup(line []byte, count int64) {
	if count == 0 || count == 1 && u.noSingles || count > 1 && u.noRepeats {
		return
	}
	if u.counts {
		_, _ = u.out.Write(append(appendCount(u.out.AvailableBuffer(), count, 7), ' '))
	}
	u.print(line)
}

func (u *merger) print(line []byte) {
	_, _ = u.out.Write(line)
	_ = u.out.WriteByte(u.terminator)
}

func (u *merger) key(line []byte) []byte {
	i := 0
	for n := 0; n < u.fields && i < len(line); n++ {
		for i < len(line) && chars.IsFieldGap(line[i]) {
			i++
		}
		for i < len(line) && !chars.IsFieldGap(line[i]) {
			i++
		}
	}
	line = line[i+min(u.chars, len(line)-i):]
	return line[:min(u.width, len(line))]
}

func (u *merger) same(a, b []byte) bool {
	if !u.foldCase || len(a) != len(b) {
		return bytes.Equal(a, b)
	}
	for i, x := range a {
		if x != b[i] && (x^b[i] != 0x20 || (x|0x20)-'a' >= 26) {
			return false
		}
	}
	return true
}
