package dump

import (
	"context"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

var stringsSpec = getopt.Spec{
	HelpLetter: 'h', VersionLetter: 'v',
	Usage: "[OPTION]... [FILE]...\nPrint the runs of printable characters in each FILE.",
	Options: []string{
		"a|all", "f|print-file-name", "n|bytes=NUM", "#", "t|radix=RADIX", "o", "w|include-all-whitespace", "e|encoding=ENCODING",
		"s|output-separator=TEXT", "!d|data", "!T|target=FORMAT", "!U|unicode=HOW", "!V",
	},
}

// scanner is one run of strings.
type scanner struct {
	*command.Call
	shortest         int
	width            int // of a character
	bigEndian, named bool
	radix, separator string
	printable        [256]bool
}

func (s *scanner) allow(from, to int) {
	for b := from; b <= to; b++ {
		s.printable[b] = true
	}
}

func printStrings(_ context.Context, c *command.Call) error {
	options, names, err := stringsSpec.Parse(c)
	if err != nil {
		return err
	}
	s := scanner{Call: c, shortest: 4, width: 1, separator: "\n"}
	s.allow(' ', '~')
	s.allow('\t', '\t')
	for _, o := range options {
		switch o.Name {
		case "f":
			s.named = true
		case "n", "#":
			if s.shortest, err = strconv.Atoi(o.Value); err != nil || s.shortest < 1 {
				return c.Fatal(1, "invalid minimum string length %s", o.Value)
			}
		case "o":
			s.radix = "o"
		case "t":
			if s.radix = o.Value; len(o.Value) != 1 || !strings.Contains("odx", o.Value) {
				return stringsSpec.Fail(c, "invalid radix %s", gnu.Curly(o.Value))
			}
		case "w":
			s.allow('\t', '\r')
		case "s":
			s.separator = o.Value
		case "e":
			if s.width = map[string]int{"s": 1, "S": 1, "b": 2, "l": 2, "B": 4, "L": 4}[o.Value]; s.width == 0 {
				return stringsSpec.Fail(c, "invalid encoding %s", gnu.Curly(o.Value))
			}
			if s.bigEndian = strings.EqualFold(o.Value, "b"); o.Value == "S" {
				s.allow(0x80, 0xff)
			}
		}
	}
	return gnu.EachInput(c, names, gnu.Messages{Open: "%s"}, s.scan)
}

// scan holds back a run only until it is long enough. A wide run may start at any byte.
func (s *scanner) scan(in *command.Input, name string) error {
	if name == "-" {
		name = "{standard input}"
	}
	var (
		run            []byte
		word           uint32
		offset         int64
		have           int // bytes in word
		printing, wide = false, s.width > 1
	)
	defer func() { s.Meter.Release(cap(run)) }()
	err := gnu.EachBlock(in, func(block []byte) (err error) {
		if run, err = budget.Grow(s.Meter, run, len(block), 1); err != nil {
			return err
		}
		for _, b := range block {
			offset++
			ok := s.printable[b]
			if wide {
				if word, have = word<<8|uint32(b), have+1; have < s.width {
					continue
				}
				if b, ok = s.character(word); ok {
					have = 0
				}
			}
			switch {
			case ok:
				if run = append(run, b); !printing && len(run) == s.shortest {
					s.label(name, offset-int64(len(run)*s.width))
					printing = true
				}
			case printing:
				s.Stdout.Print(gnu.View(run), s.separator)
				fallthrough
			default:
				run, printing = run[:0], false
			}
		}
		if printing {
			s.Stdout.Print(gnu.View(run))
			run = run[:0]
		}
		return s.Stdout.Err()
	})
	if printing {
		s.Stdout.Print(s.separator)
	}
	return err
}

// character reads the last bytes of word as one wide character.
func (s *scanner) character(word uint32) (b byte, ok bool) {
	word &= 1<<(8*s.width) - 1
	shift := 8 * (s.width - 1)
	if s.bigEndian {
		shift = 0
	}
	b = byte(word >> shift)
	return b, word == uint32(b)<<shift && s.printable[b]
}

func (s *scanner) label(name string, offset int64) {
	if s.named {
		s.Stdout.Print(name, ": ")
	}
	if s.radix != "" {
		s.Stdout.Printf("%7"+s.radix+" ", offset)
	}
}
