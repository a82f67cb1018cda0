package terminal

import (
	"context"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// The options are those that the real pagers also disregard when they write to a pipe.
var (
	lessSpec = getopt.Spec{
		Usage: "[OPTION]... [FILE]...\nPrint each FILE whole, as less does into a pipe.",
		Options: []string{
			"R|RAW-CONTROL-CHARS", "r|raw-control-chars", "S|chop-long-lines", "F|quit-if-one-screen", "X|no-init", "N|LINE-NUMBERS",
			"n|line-numbers", "i|ignore-case", "I|IGNORE-CASE", "e|quit-at-eof", "E|QUIT-AT-EOF", "f|force", "K|quit-on-intr", "m|long-prompt",
			"M|LONG-PROMPT", "q|Q|quiet|silent", "s|squeeze-blank-lines", "p|pattern=TEXT", "P|prompt=TEXT", "x|tabs=NUM", "!o|O|log-file=FILE",
		},
	}
	moreSpec = getopt.Spec{
		HelpLetter: 'h', VersionLetter: 'V',
		Usage:   "[OPTION]... [FILE]...\nPrint each FILE whole, as more does into a pipe.",
		Options: []string{"d|silent", "f|logical", "l|no-pause", "c|print-over", "p|clean-print", "e|exit-on-eof", "u|plain", "s|squeeze", "n|lines=NUM", "#"},
	}
)

func page(c *command.Call, spec *getopt.Spec, titled bool) error {
	_, names, err := spec.Parse(c)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "+") })
	if in := c.Stdin.File(); titled && len(names) == 1 && in != nil && in.IsTerminal() {
		titled = false
	}
	return gnu.EachInput(c, names, gnu.Messages{}, func(in *command.Input, name string) error {
		if titled && name != "-" {
			c.Stdout.Print("::::::::::::::\n", name, "\n::::::::::::::\n")
		}
		return gnu.Copy(c.Stdout, in)
	})
}

func less(_ context.Context, c *command.Call) error { return page(c, &lessSpec, false) }

func more(_ context.Context, c *command.Call) error { return page(c, &moreSpec, true) }
