package sort

import (
	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
)

func (s *settings) checkOrder(names []string) error {
	c := s.call
	switch {
	case len(names) > 1:
		return c.Fatal(troubleStatus, "extra operand %s not allowed with -%s", gnu.Quote(names[1]), s.check)
	case s.hasOutput:
		return c.Fatal(troubleStatus, "options '-%so' are incompatible", s.check)
	}
	in, err := c.Open(names[0])
	if err != nil {
		return s.trouble(err, "open failed", names[0])
	}
	reader := lines.NewReader(in, s.terminator, c.Meter)
	defer reader.Close()
	var previous []byte
	longest := 0
	for number, line := 1, reader.Next(); line != nil; number, line = number+1, reader.Next() {
		line = reader.Trim(line)
		if len(line) > longest {
			if err := c.Meter.Reserve(s.scratch(len(line) - longest)); err != nil {
				return err
			}
			longest = len(line)
		}
		if order := s.compare(gnu.View(previous), gnu.View(line), 0); number > 1 && (order > 0 || order == 0 && s.unique) {
			if s.check == "c" {
				c.Stderr.Printf("%s: %s:%d: disorder: %s%c", c.Name, names[0], number, line, s.terminator)
			}
			return command.Exit(1)
		}
		if previous, err = budget.Grow(c.Meter, previous[:0], len(line), 1); err != nil {
			return err
		}
		previous = append(previous, line...)
		if err := c.Meter.Work(s.cost(len(line))); err != nil {
			return err
		}
	}
	if err := reader.Err(); err != nil {
		return s.trouble(err, "read failed", names[0])
	}
	return nil
}
