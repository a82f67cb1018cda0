package grep

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmds/grep/search"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/regex"
)

const trouble = 2 // the exit status of any error

var spec = getopt.Spec{
	Usage:   "[OPTION]... PATTERNS [FILE]...\nPrint the lines of each FILE that match one of PATTERNS.",
	Status:  trouble,
	Version: "(whelk, in the manner of GNU grep) 3.8",
	Options: []string{
		"E|extended-regexp", "F|fixed-strings|fixed-regexp", "G|basic-regexp", "P|perl-regexp", "e|regexp=PATTERNS", "f|file=FILE",
		"i|y|ignore-case", "no-ignore-case", "w|word-regexp", "x|line-regexp", "z|null-data", "s|no-messages", "v|invert-match",
		"V", "m|max-count=NUM", "b|byte-offset", "n|line-number", "line-buffered", "H|with-filename", "h|no-filename",
		"label=LABEL", "o|only-matching", "q|quiet|silent", "binary-files=TYPE", "a|text", "I", "d|directories=ACTION",
		"D|devices=ACTION", "r|recursive", "R|dereference-recursive", "include=GLOB", "exclude=GLOB", "exclude-from=FILE",
		"exclude-dir=GLOB", "L|files-without-match", "l|files-with-matches", "c|count", "T|initial-tab", "Z|null",
		"B|before-context=NUM", "A|after-context=NUM", "C|context=NUM", "#", "group-separator=SEP", "no-group-separator",
		"color|colour[=WHEN]", "U|binary", "u|unix-byte-offsets",
	},
}

type options struct {
	syntax      string // the letter of the option that chose it
	flags       regex.Flags
	patterns    []string
	hasPatterns bool

	invert, silent, quiet, count     bool
	numbered, offsets, only, tabbed  bool
	nulAfterName, lineBuffered       bool
	recursive, follow                bool
	skipDirs, skipDevices, inDevices bool
	list                             string // "l", "L" or ""
	names                            string // "H", "h" or ""
	binary                           search.BinaryMode
	maxCount                         int64
	before, after, context           int // negative if not given
	label, separator                 string
	noSeparator, color               bool
	fileRules, dirRules              []rule
}

func (g *grep) parseOptions() (operands []string, err error) {
	g.binary, g.maxCount, g.label, g.separator = search.BinaryQuiet, search.NoMaxCount, "(standard input)", "--"
	g.before, g.after, g.context = -1, -1, -1
	given, operands, err := spec.Parse(g.call)
	for i := 0; i < len(given) && err == nil; i++ {
		if flag := g.flag(given[i].Name); flag != nil {
			*flag = true
		} else {
			err = g.apply(given[i])
		}
	}
	if err != nil || g.hasPatterns {
		return operands, err
	}
	if len(operands) == 0 {
		g.call.Stderr.Print("Usage: grep [OPTION]... PATTERNS [FILE]...\nTry 'grep --help' for more information.\n")
		return nil, command.Exit(trouble)
	}
	g.patterns = strings.Split(operands[0], "\n")
	return operands[1:], nil
}

func (o *options) flag(name string) *bool {
	switch name {
	case "v":
		return &o.invert
	case "s":
		return &o.silent
	case "q":
		return &o.quiet
	case "c":
		return &o.count
	case "n":
		return &o.numbered
	case "b":
		return &o.offsets
	case "o":
		return &o.only
	case "T":
		return &o.tabbed
	case "Z":
		return &o.nulAfterName
	case "line-buffered":
		return &o.lineBuffered
	case "no-group-separator":
		return &o.noSeparator
	}
	return nil
}

func (g *grep) apply(o getopt.Option) (err error) {
	switch o.Name {
	case "E", "F", "G", "P":
		if g.syntax != "" && g.syntax != o.Name {
			return g.call.Fatal(trouble, "conflicting matchers specified")
		}
		g.syntax = o.Name
	case "e":
		g.patterns, g.hasPatterns = append(g.patterns, strings.Split(o.Value, "\n")...), true
	case "f":
		g.hasPatterns = true
		g.patterns, err = g.readLines(o.Value, g.patterns)
	case "i":
		g.flags |= regex.IgnoreCase
	case "no-ignore-case":
		g.flags &^= regex.IgnoreCase
	case "w":
		g.flags |= regex.WholeWord
	case "x":
		g.flags |= regex.WholeLine
	case "z":
		g.flags |= regex.NulLines
	case "V":
		_, _, err = spec.ParseArgs(g.call, []string{"--version"})
	case "H", "h":
		g.names = o.Name
	case "l", "L":
		g.list = o.Name
	case "a":
		g.binary = search.Text
	case "I":
		g.binary = search.BinaryAbort
	case "r", "R":
		g.recursive, g.skipDirs, g.follow = true, false, g.follow || o.Name == "R"
	case "U", "u": // both concern DOS line ends on DOS
	default:
		return g.applyValue(o.Name, o.Value, o.HasValue)
	}
	return err
}

func (g *grep) applyValue(name, value string, hasValue bool) (err error) {
	switch name {
	case "m":
		if g.maxCount, err = parseCount(value); err != nil {
			return g.call.Fatal(trouble, "invalid max count")
		} else if g.maxCount < 0 {
			g.maxCount = search.NoMaxCount
		}
	case "A":
		g.after, err = g.contextLength(value)
	case "B":
		g.before, err = g.contextLength(value)
	case "C", "#":
		g.context, err = g.contextLength(value)
	case "label":
		g.label = value
	case "group-separator":
		g.separator, g.noSeparator = value, false
	case "binary-files":
		return g.setBinaryMode(value)
	case "d":
		value, err = spec.Choose(g.call, "directories", value, "read", "recurse", "skip")
		g.recursive, g.skipDirs = value == "recurse", value == "skip"
	case "D":
		if g.skipDevices, g.inDevices = value == "skip", value == "read"; !g.skipDevices && !g.inDevices {
			return g.call.Fatal(trouble, "unknown devices method")
		}
	case "color":
		return g.setColor(value, hasValue)
	case "include", "exclude":
		g.fileRules, err = g.addRule(g.fileRules, value, name == "include")
	case "exclude-dir":
		g.dirRules, err = g.addRule(g.dirRules, strings.TrimRight(value, "/"), false)
	case "exclude-from":
		var globs []string
		globs, err = g.readLines(value, nil)
		for i := 0; i < len(globs) && err == nil; i++ {
			g.fileRules, err = g.addRule(g.fileRules, strings.TrimRight(globs[i], " \t\r"), false)
		}
	}
	return err
}

func (g *grep) readLines(name string, list []string) ([]string, error) {
	list, err := search.ReadLines(g.call, name, list)
	if err != nil && !command.Stops(err) {
		err = g.call.Fatal(trouble, "%s: %v", name, err)
	}
	return list, err
}

func parseCount(text string) (int64, error) {
	n, err := strconv.ParseInt(strings.TrimLeft(text, " \t"), 10, 64)
	if errors.Is(err, strconv.ErrRange) {
		err = nil
	}
	return n, err
}

func (g *grep) contextLength(text string) (int, error) {
	n, err := parseCount(text)
	if err != nil || n < 0 {
		return 0, g.call.Fatal(trouble, "%s: invalid context length argument", text)
	}
	return int(min(n, math.MaxInt)), nil
}

func (g *grep) setBinaryMode(mode string) error {
	switch mode {
	case "binary":
		g.binary = search.BinaryQuiet
	case "text":
		g.binary = search.Text
	case "without-match":
		g.binary = search.BinaryAbort
	default:
		return g.call.Fatal(trouble, "unknown binary-files type")
	}
	return nil
}

func (g *grep) setColor(when string, given bool) error {
	if !given {
		when = "auto"
	}
	switch strings.ToLower(when) {
	case "always", "yes", "force":
		g.color = true
	case "never", "no", "none":
		g.color = false
	case "auto", "tty", "if-tty":
		g.color = search.ToTerminal(g.call) && g.call.Getenv("TERM") != "dumb"
	default:
		return spec.Help(g.call)
	}
	return nil
}
