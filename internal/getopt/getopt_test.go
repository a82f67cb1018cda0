package getopt_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/internal/getopt"
)

var spec = getopt.Spec{
	Usage:      "[FILE]...",
	Options:    []string{"a|all", "n|lines=NUM", "color[=WHEN]", "column", "i|in-place[SUFFIX]", "#", "!Z|context"},
	HelpLetter: 'h', VersionLetter: 'V',
}

// canonical parses args and prints them again in full, each ended by a NUL.
func canonical(t *testing.T, args []string) cmdtest.Result {
	run := func(_ context.Context, c *command.Call) error {
		options, operands, err := spec.Parse(c)
		if err != nil {
			return err
		}
		for _, o := range options {
			name := map[string]string{"a": "--all", "n": "--lines", "color": "--color", "column": "--column", "i": "--in-place", "#": "-"}[o.Name]
			if o.HasValue && o.Name != "#" {
				name += "="
			}
			c.Stdout.Print(name, o.Value, "\x00")
		}
		c.Stdout.Print(strings.Join(append([]string{"--"}, operands...), "\x00"), "\x00")
		return nil
	}
	return cmdtest.New(t, command.List{{Name: "x", Run: run}}, nil).Run("", append([]string{"x"}, args...)...)
}

func TestParse(t *testing.T) {
	for line, want := range map[string]string{
		"-an5 f -n -a":           "--all --lines=5 --lines=-a -- f",
		"--li 3 --colo=x --colu": "--lines=3 --color=x --column --",
		"--color f -i.bak -i -":  "--color --in-place=.bak --in-place -- f -",
		"-12a3 -- -a":            "-12 --all -3 -- -a",
		"--col":                  "x: option '--col' is ambiguous; possibilities: '--color' '--column'",
		"--all=1":                "x: option '--all' doesn't allow an argument",
		"-n":                     "x: option requires an argument -- 'n'",
		"-a#":                    "x: invalid option -- '#'",
		"--cont":                 "x: --context is not supported by whelk",
		"-h":                     "Usage: x [FILE]...",
		"-aV":                    "x (whelk, in the manner of GNU)",
	} {
		result := canonical(t, strings.Fields(line))
		got, _, _ := strings.Cut(strings.ReplaceAll(result.Stdout, "\x00", " ")+result.Stderr, "\n")
		if strings.TrimSpace(got) != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

// FuzzParse checks that a command line is refused with a message, or means the same as its canonical form.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"-an5 f -n -a", "--li 3 --colo= -- --x", "-12a3 -i.bak -", "--=", "--he"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		first := canonical(t, strings.Split(strings.ReplaceAll(line, "\x00", ""), " "))
		if slices.ContainsFunc(first.Unsupported, func(s string) bool { return strings.Contains(s, "internal error") }) || (first.Status != 0) != (first.Stderr != "") {
			t.Fatalf("%q: %+v", line, first)
		}
		if text, parsed := strings.CutSuffix(first.Stdout, "\x00"); parsed {
			if second := canonical(t, strings.Split(text, "\x00")); second.Stdout != first.Stdout {
				t.Errorf("%q: %q, then %q", line, first.Stdout, second.Stdout)
			}
		}
	})
}
