package whelk_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/wasmutils"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

const commandsPage = `# Commands

Every program answers ` + "`--help`" + ` with the options that it takes. This page is generated from the registry by
` + "`go test . -run TestCommandsPage -update`" + `. Opt-in extensions bring more commands.

## Builtins

%s

## Native programs

A star marks those that the guest has too. The guest's runs as ` + "`coreutils NAME`" + `, and takes over a call with a
rare option that the native one declines.

| Program | What it does |
|---|---|
%s
## Guest programs

These need the [guest](guest.md).

%s
`

func codeList(names []string) string {
	var lines []string
	for chunk := range slices.Chunk(names, 12) {
		lines = append(lines, "`"+strings.Join(chunk, "` `")+"`")
	}
	return strings.Join(lines, "\n")
}

// TestCommandsPage also checks that each native program answers --help, from which it takes the summary.
func TestCommandsPage(t *testing.T) {
	sh, err := bash.New()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = sh.Close() }()
	run := func(script string) string {
		result, err := sh.Exec(t.Context(), script)
		if err != nil {
			t.Fatal(err)
		}
		return result.Stdout
	}
	native, guest, rows := strings.Fields(run("ls /usr/bin")), wasmutils.Names(), ""
	for _, name := range native {
		summary := "As the builtin."
		if name == "bash" || name == "sh" {
			summary = "Run a script in a new shell."
		} else if run("type -t '"+name+"'") != "builtin\n" {
			usage, rest, _ := strings.Cut(run(name+" --help"), "\n")
			if summary, _, _ = strings.Cut(rest, "\n"); !strings.HasPrefix(usage, "Usage: ") || summary == "" {
				t.Errorf("%s --help starts with %q and %q", name, usage, summary)
			}
		}
		rows += fmt.Sprintf("| `%s`%s | %s |\n", name, map[bool]string{true: `\*`}[slices.Contains(guest, name)], strings.ReplaceAll(summary, "|", `\|`))
	}
	guestOnly := slices.DeleteFunc(slices.Clone(guest), func(name string) bool { return slices.Contains(native, name) })
	want := fmt.Sprintf(commandsPage, codeList(strings.Fields(run("compgen -b"))), rows, codeList(guestOnly))
	if *update {
		if err := os.WriteFile("docs/commands.md", []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile("docs/commands.md"); string(got) != want {
		t.Error("docs/commands.md is out of date; run go test . -run TestCommandsPage -update")
	}
}
