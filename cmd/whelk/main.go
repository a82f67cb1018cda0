// Command whelk runs bash scripts in a sandbox. Run "whelk --help" for its use.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
)

const (
	statusFailed = 1
	statusUsage  = 2
)

// mode is a way to use the program: the first argument names any but the first.
type mode struct {
	name, usage, summary string
	groups               func() []flagGroup
	run                  func(*settings) (status int, err error)
	// own, if set, is given the arguments as they are, in place of groups and run.
	own func(args []string) (status int)
}

func modes() []mode {
	return []mode{
		{usage: "[FLAG]... [-c SCRIPT | -s | FILE] [ARG]...", summary: "run a script, or on a terminal an interactive shell", groups: scriptFlags, run: runScript},
		{name: "mcp", usage: "[FLAG]...", summary: "serve shells to a language model over MCP", groups: mcpFlags, run: serveMCP},
		{name: "analyze", usage: "[-c SCRIPT | FILE]", summary: "print as JSON what a script would run, read and write", groups: analyzeFlags, run: analyze},
		{name: "guard", usage: "exec|profiles|shield|... [ARG]...", summary: "run a real program with secrets, files and network fenced in", own: runGuard},
		{name: "completion", usage: "bash|zsh|fish", summary: "print completions for a shell", groups: func() []flagGroup { return nil }, run: printCompletion},
	}
}

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	all := modes()
	m := all[0]
	for _, named := range all[1:] {
		if len(args) > 0 && args[0] == named.name {
			m, args = named, args[1:]
			break
		}
	}
	if m.own != nil {
		return m.own(args)
	}
	status, err := m.start(args)
	if _, mistyped := errors.AsType[usageError](err); mistyped {
		fmt.Fprintf(os.Stderr, "whelk: %v\nTry '%s --help'.\n", err, m.command())
		return statusUsage
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "whelk:", err)
	}
	return status
}

func (m mode) start(args []string) (int, error) {
	s, err := m.parse(args)
	switch {
	case err != nil:
		return statusUsage, err
	case s.help:
		fmt.Print(m.help())
		return 0, nil
	case s.version:
		fmt.Println("whelk", version())
		return 0, nil
	}
	tuneCollector()
	defer s.close()
	return m.run(s)
}

func (m mode) command() string {
	if m.name == "" {
		return "whelk"
	}
	return "whelk " + m.name
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
