package getopt

import (
	"cmp"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
)

// entry is one item of Spec.Options, taken apart.
type entry struct {
	mark     byte
	names    string
	argument string // with its "=" or "["
}

func parseEntry(text string) (e entry) {
	if text[0] == '!' || text[0] == '~' {
		e.mark, text = text[0], text[1:]
	}
	for i := 1; i < len(text); i++ {
		if text[i] == '=' || text[i] == '[' {
			e.names, e.argument = text[:i], text[i:]
			return e
		}
	}
	e.names = text
	return e
}

func (e entry) required() bool { return e.argument != "" && e.argument[0] == '=' }

func (s *Spec) exact(name string) (entry, bool) {
	for _, text := range s.Options {
		if !strings.Contains(text, name) {
			continue
		}
		e := parseEntry(text)
		for candidate := range strings.SplitSeq(e.names, "|") {
			if candidate == name {
				return e, true
			}
		}
	}
	return entry{}, false
}

// matchLong returns the long names that prefix could stand for, one an entry.
func (s *Spec) matchLong(prefix string) (e entry, names []string) {
	if e, ok := s.exact(prefix); ok && len(prefix) > 1 {
		return e, []string{prefix}
	}
	for _, text := range s.Options {
		candidate := parseEntry(text)
		for name := range strings.SplitSeq(candidate.names, "|") {
			if len(name) > 1 && strings.HasPrefix(name, prefix) {
				e, names = candidate, append(names, name)
				break
			}
		}
	}
	return e, names
}

func dashed(name string) string {
	switch {
	case name == "#":
		return "-NUM"
	case len(name) == 1:
		return "-" + name
	}
	return "--" + name
}

// Help prints the usage and the options, and returns the command's error.
func (s *Spec) Help(c *command.Call) error {
	c.Stdout.Print("Usage: ", c.Name, " ", s.Usage, "\n\n")
	for _, text := range s.Options {
		e := parseEntry(text)
		if e.mark == '!' {
			continue
		}
		names := strings.Split(e.names, "|")
		if e.required() && len(names[len(names)-1]) == 1 {
			e.argument = " " + e.argument[1:]
		}
		for i, name := range names {
			names[i] = dashed(name)
		}
		c.Stdout.Print("  ", strings.Join(names, ", "), e.argument, "\n")
	}
	return command.Exit(0)
}

// version names GNU, since scripts look for that word to choose between its options and BSD's.
func (s *Spec) version(c *command.Call) error {
	c.Stdout.Print(c.Name, " ", cmp.Or(s.Version, "(whelk, in the manner of GNU)"), "\n")
	return command.Exit(0)
}
