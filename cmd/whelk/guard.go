package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/internal/guard"
	"github.com/whelk-sh/whelk/internal/guard/jail"
)

// statusGuardFailed is what env and timeout give when the fault is theirs and not the command's.
const statusGuardFailed = 125

type guardCommand struct {
	name, usage, summary string
	run                  func(args []string) (status int, err error)
}

func guardCommands() []guardCommand {
	return []guardCommand{
		{"exec", "[FLAG]... [--] COMMAND...", "run a command, or one quoted line of shell, inside the fence", guardExec},
		{"profiles", "[NAME]", "list the profiles, or show one", guardProfiles},
		{"allow", "PROFILE HOST...", "let a profile reach these hosts from now on", guardAllow},
		{"shield", "[bash|zsh]...", "make your shell send risky subcommands through the guard", guardShield},
		{"unshield", "[bash|zsh]...", "undo that", guardUnshield},
		{"status", "", "say whether the guard works and the shield is up", guardStatus},
		{"bypass", "COMMAND...", "run a command with no guard, as " + bypassVariable + "=1 does", guardBypass},
		{"hook", "", "print the shield's code for bash and zsh", guardHook},
		{"route", "TOOL [ARG]...", "what the hooks call: guard this call if it is a risky one", guardRoute},
	}
}

func runGuard(args []string) int {
	if len(args) == 0 {
		fmt.Fprint(os.Stderr, guardHelp())
		return statusUsage
	}
	if args[0] == "help" {
		args = []string{"--help"}
	}
	commands := guardCommands()
	command := commands[0]
	if i := slices.IndexFunc(commands, func(c guardCommand) bool { return c.name == args[0] }); i >= 0 {
		command, args = commands[i], args[1:]
	}
	if len(args) > 0 && (args[0] == "--help" || args[0] == "-h") {
		fmt.Print(guardHelp())
		return 0
	}
	status, err := command.run(args)
	if _, mistyped := errors.AsType[usageError](err); mistyped {
		guardSay("%v\nTry 'whelk guard --help'.", err)
		return statusUsage
	} else if err != nil {
		guardSay("%v", err)
		return statusGuardFailed
	}
	return status
}

// guardSay prints on standard error. Scripts choose the names of files, so control characters are replaced.
func guardSay(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "whelk guard:", printable(fmt.Sprintf(format, args...)))
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && (r < ' ' || r >= 0x7f && r < 0xa0) {
			return '?'
		}
		return r
	}, text)
}

func guardHelp() string {
	var text strings.Builder
	text.WriteString("whelk guard runs real programs with secrets, files and network fenced in by the Linux kernel.\n\nUsage:\n")
	for _, c := range guardCommands() {
		fmt.Fprintf(&text, "  whelk guard %s\n      %s\n", strings.TrimSpace(c.name+" "+c.usage), c.summary)
	}
	text.WriteString("\nFlags of exec; those that allow, deny or scrub may be repeated:\n")
	for _, f := range new(guardCall).flags() {
		fmt.Fprintf(&text, "  %-27s %s\n", f.synopsis(), f.help)
	}
	return text.String() + "\nThe status is the command's; 125 if the guard failed and ran nothing, 2 for bad usage.\n"
}

func guardProfiles(args []string) (int, error) {
	config, err := guard.LoadConfig(os.Environ())
	switch {
	case err != nil:
		return 0, err
	case len(args) > 1:
		return 0, usagef("profiles takes one name at most")
	case len(args) == 0:
		for _, p := range config.Profiles {
			fmt.Printf("%-11s %s\n", p.Name, p.Summary)
		}
		return 0, nil
	}
	p, err := config.Profile(args[0])
	if err != nil {
		return 0, usageError(err.Error())
	}
	fmt.Printf("%s: %s\n", p.Name, p.Summary)
	row := func(title string, items ...string) {
		if text := strings.Join(items, " "); text != "" {
			fmt.Printf("  %-12s %s\n", title, text)
		}
	}
	row("caution", p.Caution)
	if p.AsksRegistry() {
		row("registry", "the one that your tool is configured with, its download hosts and its caches")
	} else if len(p.Rules.AllowNet) == 0 {
		row("network", "none")
	}
	row("env", p.Env...)
	row("caches", p.Caches...)
	row("settings", p.Settings...)
	p.Rules.DenyRead = append(guard.DeniedGlobs(), p.Rules.DenyRead...)
	for _, list := range p.Rules.Lists() {
		row(list.Name, *list.Items...)
	}
	return 0, nil
}

func guardAllow(args []string) (int, error) {
	config, err := guard.LoadConfig(os.Environ())
	if err := errors.Join(jail.Check(), err); err != nil {
		return 0, err
	} else if len(args) < 2 {
		return 0, usagef("allow needs a profile and a host")
	}
	profile, err := config.Profile(args[0])
	if err := errors.Join(err, guard.Rules{AllowNet: args[1:]}.Check()); err != nil {
		return 0, usageError(err.Error())
	}
	file, err := guard.AllowHosts(os.Environ(), profile.Name, args[1:])
	if err == nil {
		fmt.Printf("The profile %s may now reach %s. That is noted in %s.\n", profile.Name, strings.Join(args[1:], ", "), file)
	}
	return 0, err
}
