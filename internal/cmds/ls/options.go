package ls

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/glob"
	"github.com/whelk-sh/whelk/internal/gnu"
)

var spec = getopt.Spec{
	Usage: "[OPTION]... [FILE]...\nList each FILE, or what it holds if it is a directory.",
	Options: []string{
		"l", "a|all", "1", "A|almost-all", "author", "b|escape", "block-size=SIZE", "B|ignore-backups", "c", "C", "color[=WHEN]",
		"d|directory", "!D|dired", "f", "F|classify[=WHEN]", "file-type", "format=WORD", "full-time", "g", "group-directories-first",
		"G|no-group", "h|human-readable", "si", "H|dereference-command-line", "dereference-command-line-symlink-to-dir",
		"hide=PATTERN", "hyperlink[=WHEN]", "indicator-style=WORD", "i|inode", "I|ignore=PATTERN", "k|kibibytes", "L|dereference",
		"m", "n|numeric-uid-gid", "N|literal", "o", "p", "q|hide-control-chars", "show-control-chars", "Q|quote-name",
		"quoting-style=WORD", "r|reverse", "R|recursive", "s|size", "S", "sort=WORD", "time=WORD", "time-style=STYLE", "t",
		"T|tabsize=COLS", "u", "U", "v", "w|width=COLS", "x", "X", "!Z|context", "zero",
	},
	Status: seriousTrouble,
}

// settings are the options, most of them under the letter that chooses them.
type settings struct {
	format    byte // l, 1, C, x or m
	order     byte // n for name, w for width, or U, S, t, v or X; zero until chosen
	clock     byte // m, c, u for access, or w for birth
	shown     byte // a, A or zero
	indicator byte // F, p, t for --file-type, or zero
	follow    byte // L, H, d for links to directories, or zero

	directories, recursive, reverse, groupDirectories bool
	inodes, blocks, numeric, author, noOwner, noGroup bool
	hideControls, colored, terminal, utf8, kibibytes  bool

	quoting         gnu.Style
	timeStyle       string
	timeFormats     [2]string // for old and for recent times
	sizeUnit        gnu.Unit
	blockUnit       gnu.Unit
	width, tabSize  int
	ignored, hidden []*glob.Pattern
	end             string
}

func (s *settings) configure(c *command.Call, options []getopt.Option) error {
	s.setDefaults(c)
	for _, option := range options {
		if s.setFlag(option.Name) {
			continue
		}
		if err := s.setValue(c, option); err != nil {
			return err
		}
	}
	if s.order == 0 {
		if s.order = 'n'; s.clock != 'm' && s.format != 'l' {
			s.order = 't'
		}
	}
	if s.follow == 0 && !s.directories && s.indicator != 'F' && s.format != 'l' {
		s.follow = 'd'
	}
	if s.blockUnit.Size == 0 {
		unit, forSizes := gnu.EnvUnit(c, "LS_BLOCK_SIZE")
		if s.blockUnit = unit; forSizes {
			s.sizeUnit = unit
		}
		if s.kibibytes {
			s.blockUnit = gnu.Unit{Size: 1024}
		}
	}
	if s.format == 'l' {
		return s.setTimeFormats(c)
	}
	return nil
}

func (s *settings) setDefaults(c *command.Call) {
	*s = settings{format: '1', clock: 'm', quoting: gnu.Literal, width: 80, tabSize: 8, end: "\n", utf8: c.UTF8()}
	s.terminal = c.Stdout.File() != nil && c.Stdout.File().IsTerminal()
	switch {
	case c.Name == "dir":
		s.format, s.quoting = 'C', gnu.Escape
	case c.Name == "vdir":
		s.format, s.quoting = 'l', gnu.Escape
	case s.terminal:
		s.format, s.quoting, s.hideControls = 'C', gnu.ShellEscape, true
	}
	s.quoting = gnu.StyleOf(c, s.quoting)
	if columns := c.Getenv("COLUMNS"); columns != "" {
		if n, err := strconv.ParseUint(columns, 10, 31); err == nil {
			s.width = int(n)
		}
	}
}

// setFlag reports whether name is an option without a value.
func (s *settings) setFlag(name string) bool {
	switch name {
	case "l", "C", "x", "m":
		s.format = name[0]
	case "1":
		if s.format != 'l' {
			s.format = '1'
		}
	case "g", "o", "n":
		s.format, s.noOwner, s.noGroup, s.numeric = 'l', s.noOwner || name == "g", s.noGroup || name == "o", s.numeric || name == "n"
	case "full-time":
		s.format, s.timeStyle = 'l', "full-iso"
	case "U", "S", "t", "v", "X":
		s.order = name[0]
	case "c", "u":
		s.clock = name[0]
	case "a", "A":
		s.shown = name[0]
	case "f":
		if s.shown, s.order, s.colored, s.blocks = 'a', 'U', false, false; s.format == 'l' {
			s.format = '1'
		}
	case "p":
		s.indicator = 'p'
	case "file-type":
		s.indicator = 't'
	case "L", "H", "dereference-command-line-symlink-to-dir":
		s.follow = name[0]
	case "b":
		s.quoting = gnu.Escape
	case "N":
		s.quoting = gnu.Literal
	case "Q":
		s.quoting = gnu.C
	case "q", "show-control-chars":
		s.hideControls = name == "q"
	case "zero":
		if s.end, s.quoting, s.hideControls, s.colored = "\x00", gnu.Literal, false, false; s.format != 'l' {
			s.format = '1'
		}
	default:
		return s.setSwitch(name)
	}
	return true
}

func (s *settings) setSwitch(name string) bool {
	switch name {
	case "author":
		s.author = true
	case "d":
		s.directories = true
	case "group-directories-first":
		s.groupDirectories = true
	case "G":
		s.noGroup = true
	case "i":
		s.inodes = true
	case "k":
		s.kibibytes = true
	case "r":
		s.reverse = true
	case "R":
		s.recursive = true
	case "s":
		s.blocks = true
	default:
		return false
	}
	return true
}

func (s *settings) setValue(c *command.Call, option getopt.Option) (err error) {
	switch value := option.Value; option.Name {
	case "format":
		s.format, err = choose(c, option, "verbose long commas horizontal across vertical single-column", "llmxxC1")
	case "sort":
		s.order, err = choose(c, option, "none size time version extension width name", "UStvXwn")
	case "time":
		s.clock, err = choose(c, option, "atime access use ctime status birth creation mtime modification", "uuuccwwmm")
	case "indicator-style":
		s.indicator, err = choose(c, option, "none slash file-type classify", "\x00ptF")
	case "quoting-style":
		if value, err = spec.Choose(c, option.Name, value, gnu.StyleNames()...); err != nil {
			err = command.Exit(1)
		}
		s.quoting = gnu.Style(value)
	case "time-style":
		s.timeStyle = value
	case "color", "F", "hyperlink":
		err = s.setConditional(c, option)
	case "h", "si", "block-size":
		var ok bool
		if s.blockUnit, ok = gnu.ParseUnit(cmp.Or(value, option.Name)); !ok {
			err = c.Fatal(seriousTrouble, "invalid --block-size argument %s", gnu.Quote(value))
		}
		s.sizeUnit = s.blockUnit
	case "B":
		if s.ignored, err = addPattern(c, s.ignored, "*~"); err == nil {
			s.ignored, err = addPattern(c, s.ignored, ".*~")
		}
	case "I":
		s.ignored, err = addPattern(c, s.ignored, value)
	case "hide":
		s.hidden, err = addPattern(c, s.hidden, value)
	case "w":
		s.width, err = columns(c, value, "line width")
	case "T":
		s.tabSize, err = columns(c, value, "tab size")
	}
	return err
}

// choose returns the letter that stands at the place of the option's value among words.
func choose(c *command.Call, option getopt.Option, words, letters string) (byte, error) {
	list := strings.Fields(words)
	word, _ := spec.Choose(c, option.Name, option.Value, list...)
	for i := range list {
		if list[i] == word {
			return letters[i], nil
		}
	}
	return 0, command.Exit(1)
}

func (s *settings) setConditional(c *command.Call, option getopt.Option) error {
	on := true
	if option.HasValue {
		when, err := choose(c, option, "always yes force never no none auto tty if-tty", "yyynnnttt")
		if on = when == 'y' || when == 't' && s.terminal; err != nil {
			return err
		}
	}
	switch {
	case option.Name == "color":
		s.colored = on
	case option.Name == "F" && on:
		s.indicator = 'F'
	case on:
		return c.Unsupported("--hyperlink")
	}
	return nil
}

func addPattern(c *command.Call, list []*glob.Pattern, text string) ([]*glob.Pattern, error) {
	if err := c.Meter.Reserve(glob.Size(text)); err != nil {
		return nil, err
	}
	pattern, err := glob.Compile(c.Meter, text, glob.Period)
	return append(list, pattern), err
}

func columns(c *command.Call, text, what string) (int, error) {
	n, err := strconv.ParseUint(text, 0, 64)
	if err != nil && n == 0 {
		return 0, c.Fatal(seriousTrouble, "invalid %s: %s", what, gnu.Curly(text))
	}
	return int(min(n, math.MaxInt32)), nil
}

func (s *settings) setTimeFormats(c *command.Call) error {
	style := cmp.Or(s.timeStyle, c.Getenv("TIME_STYLE"), "locale")
	style = strings.TrimPrefix(style, "posix-")
	if format, custom := strings.CutPrefix(style, "+"); custom {
		old, recent, two := strings.Cut(format, "\n")
		if s.timeFormats = [2]string{old, old}; two {
			s.timeFormats[1] = recent
		}
		if strings.Contains(recent, "\n") {
			return c.Fatal(seriousTrouble, "invalid time style format %s", gnu.Curly(format))
		}
		return nil
	}
	style, err := spec.Choose(c, "time-style", style, "full-iso", "long-iso", "iso", "locale")
	switch style {
	case "full-iso":
		s.timeFormats = [2]string{gnu.FullISO, gnu.FullISO}
	case "long-iso":
		s.timeFormats = [2]string{"%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M"}
	case "iso":
		s.timeFormats = [2]string{"%Y-%m-%d ", "%m-%d %H:%M"}
	default:
		s.timeFormats = [2]string{"%b %e  %Y", "%b %e %H:%M"}
	}
	return err
}
