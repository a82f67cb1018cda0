// Package merge has comm and join, which walk two sorted files side by side.
package merge

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{{Name: "comm", Run: comm}, {Name: "join", Run: join}}
}

// pair is the two inputs, and the check of their order. By default that
// begins only at the first line without a partner, and only warns.
type pair struct {
	*command.Call
	names             []string
	readers           [2]*lines.Reader
	terminator        byte
	strict, unchecked bool
	unpaired          bool
	disordered        [2]bool
	err               error
}

func (p *pair) take(option string) {
	switch option {
	case "z":
		p.terminator = 0
	case "check-order", "nocheck-order":
		p.strict, p.unchecked = option == "check-order", option != "check-order"
	}
}

func (p *pair) open(spec *getopt.Spec) error {
	switch {
	case len(p.names) == 0:
		return spec.Fail(p.Call, "missing operand")
	case len(p.names) == 1:
		return spec.Fail(p.Call, "missing operand after %s", gnu.Curly(p.Args[len(p.Args)-1]))
	case len(p.names) > 2:
		return spec.Fail(p.Call, "extra operand %s", gnu.Curly(p.names[2]))
	}
	for i, name := range p.names {
		in, err := p.Open(name)
		if err != nil {
			return cmp.Or[error](gnu.Report(p.Call, err, "%s", gnu.Name(name)), command.Exit(1))
		}
		p.readers[i] = lines.NewReader(in, p.terminator, p.Meter)
	}
	return nil
}

// next returns a line without its terminator, or nil at the end or after any error.
func (p *pair) next(side int) []byte {
	if p.err == nil {
		p.err = p.Stdout.Err()
	}
	if p.err != nil {
		return nil
	}
	line := p.readers[side].Next()
	if err := p.readers[side].Err(); line == nil && err != nil {
		p.err = cmp.Or[error](gnu.Report(p.Call, err, "%s", gnu.Name(p.names[side])), command.Exit(1))
	}
	return p.readers[side].Trim(line)
}

// keep copies a line over an earlier one.
func (p *pair) keep(old, line []byte) []byte {
	if cap(old) < len(line) {
		var err error
		if old, err = budget.Grow(p.Meter, old[:0], len(line), 1); err != nil {
			p.err = err
			return nil
		}
	}
	return append(old[:0], line...)
}

func (p *pair) checks(side int) bool {
	return !p.unchecked && !p.disordered[side] && (p.strict || p.unpaired)
}

func (p *pair) complain(side int, format string, args ...any) {
	if p.Warn(format, args...); p.strict {
		p.err = command.Exit(1)
	}
	p.disordered[side] = true
}

func (p *pair) finish() error {
	for _, reader := range p.readers {
		reader.Close()
	}
	if p.err == nil && (p.disordered[0] || p.disordered[1]) {
		return p.Fatal(1, "input is not in sorted order")
	}
	return p.err
}

var commSpec = getopt.Spec{
	Usage:   "[OPTION]... FILE1 FILE2\nPrint in three columns the lines of two sorted files that are only in the first, only in the second, and in both.",
	Options: []string{"1", "2", "3", "check-order", "nocheck-order", "output-delimiter=STRING", "total", "z|zero-terminated"},
}

func comm(_ context.Context, c *command.Call) error {
	options, names, err := commSpec.Parse(c)
	if err != nil {
		return err
	}
	p := &pair{Call: c, names: names, terminator: '\n'}
	var hidden [3]bool
	delimiter, withTotal := "", false
	for _, o := range options {
		switch p.take(o.Name); o.Name {
		case "1", "2", "3":
			hidden[o.Name[0]-'1'] = true
		case "total":
			withTotal = true
		case "output-delimiter":
			if delimiter != "" && delimiter != cmp.Or(o.Value, "\x00") {
				return c.Fatal(1, "multiple output delimiters specified")
			}
			delimiter = cmp.Or(o.Value, "\x00")
		}
	}
	if err := p.open(&commSpec); err != nil {
		return err
	} else if names[0] == "-" && names[1] == "-" {
		p.readers[1] = p.readers[0]
	}
	delimiter = cmp.Or(delimiter, "\t")
	counts := p.compare(hidden, delimiter)
	if withTotal && p.err == nil {
		c.Stdout.Printf("%d%s%d%s%d%stotal%c", counts[0], delimiter, counts[1], delimiter, counts[2], delimiter, p.terminator)
	}
	return p.finish()
}

func (p *pair) compare(hidden [3]bool, delimiter string) (counts [3]int) {
	var indents [3]string
	for column, shown := 0, 0; column < 3; column++ {
		if indents[column] = strings.Repeat(delimiter, shown); !hidden[column] {
			shown++
		}
	}
	var current, previous [2][]byte
	var more [2]bool
	advance := func(side int) {
		line := p.next(side)
		if more[side] = line != nil; more[side] {
			previous[side], current[side] = current[side], p.keep(previous[side], line)
		}
		// At the end the last two lines are compared again, as the check may have begun since.
		if p.err == nil && p.checks(side) && bytes.Compare(previous[side], current[side]) > 0 {
			p.complain(side, "file %d is not in sorted order", side+1)
		}
	}
	advance(0)
	for advance(1); (more[0] || more[1]) && p.err == nil; {
		column := 1
		if order := bytes.Compare(current[0], current[1]); !more[1] || more[0] && order < 0 {
			column = 0
		} else if more[0] && order == 0 {
			column = 2
		}
		if counts[column]++; !hidden[column] {
			_, _ = p.Stdout.Write(append(append(append(p.Stdout.AvailableBuffer(), indents[column]...), current[column&1]...), p.terminator)) // next sees an error
		}
		if p.unpaired = p.unpaired || column < 2; column != 1 {
			advance(0)
		}
		if column != 0 {
			advance(1)
		}
	}
	return counts
}
