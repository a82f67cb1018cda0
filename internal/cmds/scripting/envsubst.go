// Package scripting has the small helpers of shell scripts: envsubst, flock, getopt and uuidgen.
package scripting

import (
	"cmp"
	"context"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/internal/lines"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{{Name: "envsubst", Run: envsubst}, {Name: "flock", Run: flock}, {Name: "getopt", Run: parseOptions}, {Name: "uuidgen", Run: uuidgen}}
}

var envsubstSpec = getopt.Spec{
	HelpLetter: 'h', VersionLetter: 'V',
	Usage:   "[OPTION] [SHELL-FORMAT]\nReplace $NAME and ${NAME} in standard input: all, or those in SHELL-FORMAT.",
	Options: []string{"v|variables"},
}

// nextReference finds the first $NAME or ${NAME}. If there is none, name is "" and both ends are len(text).
func nextReference(text string) (start, end int, name string) {
	for {
		i := strings.IndexByte(text[start:], '$')
		if i < 0 {
			return len(text), len(text), ""
		}
		start += i
		rest, braced := strings.CutPrefix(text[start+1:], "{")
		n := 0
		for n < len(rest) && (rest[n] == '_' || (rest[n]|0x20)-'a' < 26 || n > 0 && gnu.IsDigit(rest[n])) {
			n++
		}
		if n > 0 && !braced {
			return start, start + 1 + n, rest[:n]
		} else if n > 0 && strings.HasPrefix(rest[n:], "}") {
			return start, start + 3 + n, rest[:n]
		}
		start++
	}
}

func envsubst(_ context.Context, c *command.Call) error {
	options, formats, err := envsubstSpec.Parse(c)
	switch {
	case err != nil:
		return err
	case len(formats) > 1:
		return c.Fatal(1, "too many arguments")
	case len(options) > 0 && len(formats) == 0:
		return c.Fatal(1, "missing arguments")
	}
	listed := map[string]bool{}
	for text := strings.Join(formats, ""); text != ""; {
		_, end, name := nextReference(text)
		if text, listed[name] = text[end:], true; len(options) > 0 && name != "" {
			c.Stdout.Print(name, "\n")
		}
		if err := c.Meter.Reserve(48); err != nil {
			return err
		}
	}
	if len(options) > 0 {
		return nil
	}
	reader := lines.NewReader(c.Stdin, '\n', c.Meter)
	defer reader.Close()
	for block := reader.Block(); block != nil; block = reader.Block() {
		for text := gnu.View(block); text != ""; {
			start, end, name := nextReference(text)
			if name != "" && (len(formats) == 0 || listed[name]) {
				c.Stdout.Print(text[:start], c.Getenv(strings.Clone(name)))
			} else {
				c.Stdout.Print(text[:end])
			}
			if err := cmp.Or(c.Stdout.Err(), c.Meter.Work(50)); err != nil {
				return err
			}
			text = text[end:]
		}
	}
	return reader.Err()
}
