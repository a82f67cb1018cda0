// Package sort is the sort command.
package sort

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List { return command.List{{Name: "sort", Run: run}} }

const troubleStatus = 2

var spec = getopt.Spec{
	Usage: "[OPTION]... [FILE]...\nSort the lines of all FILEs. A KEY is FIELD[.CHAR][bdfgiMhnRrV][,FIELD[.CHAR][...]].",
	Options: []string{
		"b|ignore-leading-blanks", "d|dictionary-order", "f|ignore-case", "g|general-numeric-sort", "i|ignore-nonprinting",
		"M|month-sort", "h|human-numeric-sort", "n|numeric-sort", "R|random-sort", "r|reverse", "sort=WORD", "V|version-sort",
		"c|check[=HOW]", "C", "k|key=KEY", "m|merge", "o|output=FILE", "s|stable", "t|field-separator=SEP", "u|unique",
		"z|zero-terminated", "files0-from=F", "parallel=N", "S|buffer-size=SIZE", "T|temporary-directory=DIR", "batch-size=N",
		"~compress-program=PROG", "~debug", "~random-source=FILE",
	},
	Status: troubleStatus,
}

type settings struct {
	ordering
	call          *command.Call
	global        key
	check         string // "", "c" or "C"
	merge, unique bool
	stable        bool
	output, list  string
	hasOutput     bool
	terminator    byte
	workers       int
}

func usesOldKeys(args []string) bool {
	for i, arg := range args {
		if arg == "--" {
			break
		} else if len(arg) > 1 && arg[0] == '+' && gnu.IsDigit(arg[1]) && (i == 0 || args[i-1] != "-o") {
			return true
		}
	}
	return false
}

func run(_ context.Context, c *command.Call) error {
	if usesOldKeys(c.Args) {
		return command.Decline("the old form of keys, +POS -POS")
	}
	options, names, err := spec.Parse(c)
	if err != nil {
		return err
	}
	s := &settings{call: c, terminator: '\n', workers: maxWorkers, ordering: ordering{separator: blanks}, global: wholeLine()}
	for _, option := range options {
		if err := s.apply(option); err != nil {
			return err
		}
	}
	if err := s.settleKeys(); err != nil {
		return err
	}
	if s.list != "" {
		if len(names) > 0 {
			return spec.Fail(c, "extra operand %s\nfile operands cannot be combined with --files0-from", gnu.Quote(names[0]))
		}
		if names, err = gnu.ReadNames(c, s.list); err != nil {
			return cmp.Or(keepStop(err), error(command.Exit(troubleStatus)))
		} else if len(names) == 0 {
			return c.Fatal(troubleStatus, "no input from %s", gnu.Quote(s.list))
		}
	}
	if names = gnu.OrStdin(names); s.check != "" {
		return s.checkOrder(names)
	}
	return s.sortFiles(names)
}

func keepStop(err error) error {
	if err == error(command.Exit(1)) { //nolint:errorlint // never wrapped
		return nil
	}
	return err
}

func (s *settings) apply(option getopt.Option) error {
	c, value := s.call, option.Value
	switch option.Name {
	case "sort":
		word, err := spec.Choose(c, "sort", value, "general-numeric", "human-numeric", "month", "numeric", "random", "version")
		if err != nil {
			return command.Exit(1)
		}
		s.global.setFlags(string("ghMnRV"[strings.IndexByte("ghmnrv", word[0])]), true, true)
	case "c", "C":
		return s.setCheck(option)
	case "k":
		k, problem := parseKey(value)
		if s.keys = append(s.keys, k); problem != "" {
			return c.Fatal(troubleStatus, "%s", problem)
		}
	case "m":
		s.merge = true
	case "o":
		if s.hasOutput && s.output != value {
			return c.Fatal(troubleStatus, "multiple output files specified")
		}
		s.output, s.hasOutput = value, true
	case "s":
		s.stable = true
	case "t":
		return s.setSeparator(value)
	case "u":
		s.unique = true
	case "z":
		s.terminator = 0
	case "files0-from":
		s.list = value
	case "parallel":
		n, err := strconv.Atoi(value)
		if s.workers = min(n, maxWorkers); err != nil || n < 1 {
			return c.Fatal(troubleStatus, "invalid --parallel argument %s", gnu.Quote(value))
		}
	case "S", "T", "batch-size": // all is sorted in memory, with the same result
	default:
		s.global.setFlags(option.Name, true, true)
	}
	return nil
}

func (s *settings) setCheck(option getopt.Option) error {
	how := option.Name
	if option.HasValue {
		word, err := spec.Choose(s.call, "check", option.Value, "quiet", "silent", "diagnose-first")
		if err != nil {
			return command.Exit(1)
		} else if word != "diagnose-first" {
			how = "C"
		}
	}
	if s.check != "" && s.check != how {
		return s.call.Fatal(troubleStatus, "options '-cC' are incompatible")
	}
	s.check = how
	return nil
}

func (s *settings) setSeparator(text string) error {
	if text == `\0` {
		text = "\x00"
	}
	switch {
	case text == "":
		return s.call.Fatal(troubleStatus, "empty tab")
	case len(text) > 1:
		return s.call.Fatal(troubleStatus, "multi-character tab %s", gnu.Curly(text))
	case s.separator != blanks && s.separator != int(text[0]):
		return s.call.Fatal(troubleStatus, "incompatible tabs")
	}
	s.separator = int(text[0])
	return nil
}

// settleKeys passes the global options on, and adds the whole line as the last resort.
func (s *settings) settleKeys() error {
	if len(s.keys) == 0 {
		s.keys = append(s.keys, wholeLine())
	}
	for i := range s.keys {
		k := &s.keys[i]
		if k.flags == (flags{}) {
			k.flags = s.global.flags
		}
		if conflict := k.conflict(); conflict != "" {
			return s.call.Fatal(troubleStatus, "options '-%s' are incompatible", conflict)
		}
		if k.kinds&byRandom != 0 && s.salt == 0 {
			var salt [8]byte
			if _, err := io.ReadFull(s.call.Shell.Random(), salt[:]); err != nil {
				return err
			}
			s.salt = binary.LittleEndian.Uint64(salt[:])
		}
	}
	lastResort := wholeLine()
	lastResort.reverse = s.global.reverse
	if !s.stable && !s.unique && s.keys[len(s.keys)-1] != lastResort {
		s.keys = append(s.keys, lastResort)
	}
	return nil
}

func (s *settings) trouble(err error, action, name string) error {
	if command.Stops(err) {
		return err
	}
	return s.call.Fatal(troubleStatus, "%s: %s: %v", action, gnu.Name(name), err)
}

func (s *settings) totalSize(names []string) (size int64) {
	for i := 0; i < len(names) && len(names) > 1; i++ {
		if info, _ := s.call.FS.Stat(names[i]); info.Mode.IsRegular() {
			size += info.Size + 1
		}
	}
	return size
}

func (s *settings) sortFiles(names []string) error {
	t := table{ordering: &s.ordering, meter: s.call.Meter, terminator: s.terminator}
	if err := t.expect(s.totalSize(names)); err != nil {
		return err
	}
	for _, name := range names {
		in, err := s.call.Open(name)
		if err != nil {
			return s.trouble(err, "cannot read", name)
		}
		if err := cmp.Or(t.read(in), in.Close()); err != nil {
			return s.trouble(err, "read failed", name)
		}
	}
	var err error
	if s.merge {
		t.runEnds = t.fileEnds
	} else if err = t.arrange(s.workers); err != nil {
		return err
	}
	out := s.call.Stdout
	if s.hasOutput {
		if out, err = s.call.Create(s.output, vfs.Truncate); err != nil {
			return s.trouble(err, "open failed", s.output)
		}
	}
	if err := cmp.Or((&printer{table: &t, out: out, unique: s.unique}).printAll(), out.Close()); err != nil {
		return s.trouble(err, "write failed", cmp.Or(s.output, "standard output"))
	}
	return nil
}
