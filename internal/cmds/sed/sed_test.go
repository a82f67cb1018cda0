package sed

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/internal/cmdtest/replay"
)

func args(all ...string) []string { return all }

// commands adds a shell that knows only echo.
func commands() command.List {
	return append(Commands(), command.Command{Name: "sh", Run: func(_ context.Context, c *command.Call) error {
		c.Stdout.Print(strings.TrimSpace(strings.TrimPrefix(c.Args[1], "echo")), "\n")
		return nil
	}})
}

func TestSed(t *testing.T) {
	files := map[string]string{"n": "1\n2\n3\n4\n5\n6\n", "xy": "x\ny\n", "cut": "a\nb", "script": "#n\n/x/ {\n  i\\\n  one\\\ntwo\n}\n"}
	replay.Suite{Commands: commands(), Program: "sed", Version: "sed (GNU sed) 4.9", Files: files}.Run(t, []replay.Case{
		{Args: args("-E", `s/(\w+) (\w+)/\U\2\E \u\1&/`), Stdin: "été long\n", Want: "LONG Étéété long\n"},
		{Args: args("s/a*/-/g;s/-/+/2"), Stdin: "baac\n", Want: "-b+c-\n"},
		{Args: args(`s/[/]/\x26\n/;s,\,,\t,`), Stdin: "a/b,c\n", Want: "a&\nb\tc\n"},
		{Args: args("-n", "/X/Is//z/p", "xy"), Want: "z\n"},
		{Args: args("N;s/^/>/Mg", "xy"), Want: ">x\n>y\n"},
		{Args: args(`s/\xce//;s/\xb2\+/X/`), Stdin: "αβ\n", Want: "\xb1\xceX\n"},
		{Args: args("y/aé/éa/"), Stdin: "aé\n", Want: "éa\n"},
		{Args: args("-n", "2,+1p;0~5p;$=", "n"), Want: "2\n3\n5\n6\n"},
		{Args: args("-n", "0,/1/p;3,~4p;5,2p", "n"), Want: "1\n3\n4\n5\n"},
		{Args: args("2,5c\\gone", "n"), Want: "1\ngone\n6\n"},
		{Args: args(":a;N;$!ba;s/\\n/,/g", "n"), Want: "1,2,3,4,5,6\n"},
		{Args: args("-n", "1!G;h;$p", "xy"), Want: "y\nx\n"},
		{Args: args("$!N;P;D", "cut"), Want: "a\nb"},
		{Args: args("$G", "cut"), Want: "a\nb\n\n"},
		{Args: args("s/x/X/;T;s/$/!/", "xy"), Want: "X!\ny\n"},
		{Args: args("p", "cut", "xy"), Want: "a\na\nb\nb\nx\nx\ny\ny\n"},
		{Args: args("-e", "$a\\", "-e", "  end", "cut"), Want: "a\nb\n  end\n"},
		{Args: args("-f", "script", "xy"), Want: "  one\ntwo\n"},
		{Args: args("-e", "0r cut", "-e", "R n", "xy"), Want: "a\nbx\n1\ny\n2\n"},
		{Args: args("-n", "l 6"), Stdin: "a\tbé\n", Want: "a\\tb\\\n\\303\\\n\\251$\n"},
		{Args: args("-z", "s/\\n/+/g"), Stdin: "a\nb\x00c", Want: "a+b\x00c"},
		{Args: args("-sn", "$F;$=", "xy", "n"), Want: "xy\n2\nn\n6\n"},
		{Args: args("s/^/echo /e;1e echo first", "xy"), Want: "first\nx\ny\n"},
		{Args: args("-n", "/y/w out", "xy"), Files: map[string]string{"out": "y\n"}},
		{Args: args("-i.old", "1d", "xy", "cut"), Files: map[string]string{"xy": "y\n", "xy.old": "x\ny\n", "cut": "b"}},
		{Args: args("2q5", "n"), Want: "1\n2\n", Status: 5},
		{Args: args("", "missing", "xy"), Want: "x\ny\n", Status: 2},
		{Args: args("--posix", "s/x\\|y/z/", "xy"), Want: "x\ny\n"},
		{Args: args("--sandbox", "w out"), Status: 1},
		{Args: args("b nowhere"), Status: 4},
	})
}

func TestSyntaxErrors(t *testing.T) {
	for script, want := range map[string]string{
		"s/a/b":   "char 5: unterminated `s' command",
		"p;k":     "char 3: unknown command: `k'",
		`s/a/\1/`: "char 7: invalid reference \\1 on `s' command's RHS",
		`s/\(//`:  `char 6: Unmatched ( or \(`,
		"{p":      "char 0: unmatched `{'",
	} {
		got := cmdtest.New(t, Commands(), nil).Run("", "sed", script)
		if got.Stderr != "sed: -e expression #1, "+want+"\n" || got.Status != 1 {
			t.Errorf("%s: got %q and status %d", script, got.Stderr, got.Status)
		}
	}
}

func TestLimitsLeaveTheFileWhole(t *testing.T) {
	for script, want := range map[string]string{"2{:a;s/b/b/;ta}": "work", "2{:a;h;G;ba}": "memory", "2{:a;a x\nba}": "memory"} {
		box := cmdtest.New(t, Commands(), map[string]string{"f": "a\nb\n"})
		box.Limits.Work, box.Limits.Memory = 1e7, 1<<20
		if tripped, ok := errors.AsType[*budget.Error](box.Run("", "sed", "-i", script, "f").Err); !ok || tripped.Limit != want {
			t.Errorf("%s: got %v, want the %s limit", script, tripped, want)
		}
		content, _ := box.View.ReadFile("f")
		if entries, _ := box.View.ReadDir("."); string(content) != "a\nb\n" || len(entries) != 1 {
			t.Errorf("%s: left %q among %v", script, content, entries)
		}
	}
}

func FuzzScript(f *testing.F) {
	f.Add(`1,/b/I{s/\(a\)[/]/\U\1\x41/2gp;y/ab/\n\\/};$!N;l 3;:x;tx`)
	f.Add("0~2a\\\n text\n2,+1c x\n\\,a,w out\nr f")
	f.Fuzz(func(t *testing.T, script string) {
		box := cmdtest.New(t, commands(), map[string]string{"f": "a\n"})
		box.Limits.Work, box.Limits.Memory = 1e6, 4<<20
		if got := box.Run("a/\nbé\n\xff", "sed", "-e", script); len(got.Unsupported) > 0 {
			t.Fatalf("got %+v", got)
		}
	})
}

func BenchmarkSmall(b *testing.B) {
	box := cmdtest.New(b, Commands(), nil)
	for b.Loop() {
		box.Run("one\ntwo\n", "sed", "s/o/0/g")
	}
}
