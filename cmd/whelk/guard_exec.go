package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/whelk-sh/whelk/internal/guard"
	"github.com/whelk-sh/whelk/internal/guard/jail"
	"github.com/whelk-sh/whelk/internal/scrub"
	"github.com/whelk-sh/whelk/internal/shellquote"
)

// guardCall is one use of "whelk guard exec".
type guardCall struct {
	guard.Request
	profile                      string
	verbose, quiet, dryRun, help bool
}

func (c *guardCall) flags() []flag {
	turnOn := func(name, help string, on *bool) flag {
		return flag{name, "", help, func(*settings, string) error { *on = true; return nil }}
	}
	flags := []flag{{"--profile", "NAME", "the profile; by default the command's own, or else minimal", func(_ *settings, name string) error {
		c.profile = name
		return nil
	}}}
	for _, list := range c.Rules.Lists() {
		flags = append(flags, flag{"--" + list.Name, list.Value, list.Help, func(_ *settings, item string) error {
			*list.Items = append(*list.Items, item)
			return nil
		}})
	}
	return append(flags,
		turnOn("--docker-socket", "grant the Docker daemon, and so the whole host", &c.DockerSocket),
		turnOn("--verbose", "name each secret and hidden path; also -v", &c.verbose),
		turnOn("--quiet", "leave out the opening and closing lines; also -q", &c.quiet),
		turnOn("--dry-run", "show what the command would be given, and do not run it", &c.dryRun),
	)
}

func (c *guardCall) parse(args []string) (err error) {
	m := mode{groups: func() []flagGroup { return []flagGroup{{flags: c.flags()}} }}
	var about settings
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if args[0] == "--" {
			args = args[1:]
			break
		}
		long := cmp.Or(map[string]string{"-v": "--verbose", "-q": "--quiet", "-h": "--help"}[args[0]], args[0])
		if args, err = m.parseLong(&about, long, args[1:]); err != nil {
			return err
		}
	}
	switch c.Args, c.help = args, about.help; {
	case c.help:
	case about.version:
		return usagef("--version: invalid option")
	case len(args) == 0 || strings.TrimSpace(args[0]) == "":
		return usagef("name a command to run")
	case c.verbose && c.quiet:
		return usagef("--verbose and --quiet exclude each other")
	case c.Rules.Check() != nil:
		return usagef("--%v", c.Rules.Check())
	}
	return nil
}

func guardExec(args []string) (int, error) {
	var c guardCall
	if err := c.parse(args); err != nil {
		return 0, err
	} else if c.help {
		fmt.Print(guardHelp())
		return 0, nil
	} else if err := jail.Check(); err != nil {
		return 0, err
	}
	config, err := guard.LoadConfig(os.Environ())
	if err != nil {
		return 0, err
	}
	tool := c.Args[0]
	if _, err := exec.LookPath(tool); err != nil && len(c.Args) == 1 && shellquote.HasMeta(tool) {
		shell := "bash"
		if _, err := exec.LookPath(shell); err != nil {
			shell = "sh"
		}
		tool, c.Args = strings.Fields(tool)[0], []string{shell, "-c", "--", tool}
	}
	c.profile = cmp.Or(c.profile, config.Aliases[filepath.Base(tool)].Profile, "minimal")
	return c.run(config)
}

func (c *guardCall) run(config *guard.Config) (status int, err error) {
	if c.Profile, err = config.Profile(c.profile); err != nil {
		return 0, usageError(err.Error())
	} else if c.Dir, err = os.Getwd(); err != nil {
		return 0, err
	}
	c.Environ = os.Environ()
	for _, name := range slices.Concat(c.Rules.AllowRead, c.Rules.AllowWrite, c.Rules.DenyWrite) {
		if !guard.Finds(c.Environ, c.Dir, name) {
			return 0, usagef("%s: no such file or directory", name)
		}
	}
	plan, err := guard.Prepare(context.Background(), c.Request)
	if err != nil {
		return 0, err
	}
	for _, warning := range plan.Warnings {
		guardSay("%s", warning)
	}
	if c.dryRun {
		fmt.Print(printable(c.describe(plan)))
		return 0, nil
	} else if !c.quiet {
		guardSay("profile %s", c.Profile.Name)
	}
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, jail.Forwarded()...)
	result, err := plan.Run(context.Background(), guard.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Signals: signals})
	if err != nil {
		return 0, err
	}
	c.report(plan, result)
	dieAlike(syscall.Signal(result.Signal))
	return result.Status, nil
}

func (c *guardCall) describe(plan *guard.Plan) string {
	var text strings.Builder
	rows := func(title string, items ...string) {
		for _, item := range items {
			fmt.Fprintf(&text, "%-9s %s\n", title, item)
		}
	}
	rows("profile", c.Profile.Name)
	rows("command", quoteWords(new(scrub.Scrubber).RedactArgs(c.Args)))
	rows("writable", plan.Writable...)
	rows("host", plan.Hosts...)
	rows("removed", plan.Removed...)
	rows("hidden", plan.Hidden...)
	return text.String()
}

func quoteWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellquote.Value(word)
	}
	return strings.Join(quoted, " ")
}

func (c *guardCall) report(plan *guard.Plan, result guard.Result) {
	for _, repair := range result.Repairs {
		guardSay("%s", repair)
	}
	if c.quiet {
		return
	} else if c.verbose {
		for _, name := range plan.Removed {
			guardSay("removed %s", name)
		}
		for _, path := range plan.Hidden {
			guardSay("hid %s", path)
		}
	}
	count := func(n int, noun string) string {
		if n != 1 {
			noun += "s"
		}
		return fmt.Sprint(n, " ", noun)
	}
	blocked := "no host blocked"
	if len(result.Blocked) > 0 {
		blocked = "blocked " + strings.Join(result.Blocked, ", ")
	}
	guardSay("%s removed, %s hidden, %s", count(len(plan.Removed), "secret"), count(len(plan.Hidden), "path"), blocked)
	for _, host := range result.Blocked {
		guardSay("if you trust it: whelk guard allow %s", quoteWords([]string{c.Profile.Name, host}))
	}
}

// dieAlike ends this process by the signal that ended the command: only then does a shell leave its loop.
func dieAlike(s syscall.Signal) {
	if self, err := os.FindProcess(os.Getpid()); err == nil && (s == syscall.SIGINT || s == syscall.SIGTERM || s == syscall.SIGHUP) {
		if signal.Reset(s); self.Signal(s) == nil {
			time.Sleep(100 * time.Millisecond) // another thread takes the signal
		}
	}
}
