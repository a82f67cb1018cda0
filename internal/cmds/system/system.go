// Package system has the commands that describe the user and the machine. Nothing in them comes from the host.
package system

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{
		{Name: "arch", Run: arch}, {Name: "groups", Run: groups}, {Name: "hostname", Run: hostname}, {Name: "id", Run: id},
		{Name: "logname", Run: whoami}, {Name: "nproc", Run: nproc}, {Name: "tty", Run: tty}, {Name: "uname", Run: uname},
		{Name: "getconf", Run: getconf}, {Name: "ps", Run: ps}, {Name: "whoami", Run: whoami},
	}
}

// The machine that scripts see.
const (
	machine    = "x86_64"
	processors = 4
)

// flags parses a call that takes no operand, and returns the names of its options run together.
func flags(c *command.Call, spec *getopt.Spec) (string, error) {
	options, operands, err := spec.Parse(c)
	if err == nil && len(operands) > 0 {
		err = spec.Fail(c, "extra operand %s", gnu.Curly(operands[0]))
	}
	return letters(options), err
}

func letters(options []getopt.Option) string {
	var names strings.Builder
	for _, option := range options {
		names.WriteString(option.Name)
	}
	return names.String()
}

func printFact(c *command.Call, usage, fact string) error {
	_, err := flags(c, &getopt.Spec{Usage: usage})
	if err == nil {
		c.Stdout.Print(fact, "\n")
	}
	return err
}

func whoami(_ context.Context, c *command.Call) error {
	return printFact(c, "\nPrint the user's name.", c.FS.User().Name)
}

func arch(_ context.Context, c *command.Call) error {
	return printFact(c, "\nPrint the machine's architecture.", machine)
}

var ttySpec = getopt.Spec{Usage: "[OPTION]\nPrint the name of the terminal on standard input.", Options: []string{"s|silent|quiet"}, Status: 2}

func tty(_ context.Context, c *command.Call) error {
	set, err := flags(c, &ttySpec)
	if err != nil {
		return err
	}
	name, status := "not a tty\n", 1
	if in := c.Stdin.File(); in != nil && in.IsTerminal() {
		name, status = "/dev/tty\n", 0
	}
	if set == "" {
		c.Stdout.Print(name)
	}
	return command.Exit(status)
}

var unameSpec = getopt.Spec{
	Usage: "[OPTION]...\nDescribe the system.",
	Options: []string{
		"a|all", "s|kernel-name", "n|nodename", "r|kernel-release", "v|kernel-version", "m|machine", "p|processor",
		"i|hardware-platform", "o|operating-system",
	},
}

func uname(_ context.Context, c *command.Call) error {
	set, err := flags(c, &unameSpec)
	switch {
	case err != nil:
		return err
	case set == "":
		set = "s"
	case strings.Contains(set, "a"):
		set = "snrvmo"
	}
	var facts []string
	for i, fact := range [...]string{"Linux", c.Shell.Hostname(), "6.1.0-whelk", "#1 SMP", machine, "unknown", "unknown", "GNU/Linux"} {
		if strings.IndexByte(set, "snrvmpio"[i]) >= 0 {
			facts = append(facts, fact)
		}
	}
	c.Stdout.Print(strings.Join(facts, " "), "\n")
	return nil
}

var hostnameSpec = getopt.Spec{
	Usage:   "[OPTION]\nPrint the machine's name.",
	Options: []string{"s|short", "f|fqdn|long", "d|domain", "i|ip-address", "I|all-ip-addresses", "a|alias", "A|all-fqdns", "!F|file=FILE", "!b|boot", "!y|yp|nis"},
}

func hostname(_ context.Context, c *command.Call) error {
	options, operands, err := hostnameSpec.Parse(c)
	if err != nil {
		return err
	}
	if len(operands) > 0 {
		return c.Fatal(1, "you must be root to change the host name")
	}
	answer := c.Shell.Hostname()
	short, domain, _ := strings.Cut(answer, ".")
	for _, option := range options {
		answer = [...]string{short, c.Shell.Hostname(), domain, "127.0.0.1", "", "", ""}[strings.Index("sfdiIaA", option.Name)]
	}
	c.Stdout.Print(answer, "\n")
	return nil
}

var nprocSpec = getopt.Spec{Usage: "[OPTION]...\nPrint the number of processors.", Options: []string{"all", "ignore=N"}}

func nproc(_ context.Context, c *command.Call) error {
	options, operands, err := nprocSpec.Parse(c)
	if err != nil {
		return err
	}
	if len(operands) > 0 {
		return nprocSpec.Fail(c, "extra operand %s", gnu.Curly(operands[0]))
	}
	count, ignored := uint64(processors), uint64(0)
	if !slices.ContainsFunc(options, func(o getopt.Option) bool { return o.Name == "all" }) {
		if n := threadSetting(c, "OMP_NUM_THREADS"); n > 0 {
			count = n
		}
		if n := threadSetting(c, "OMP_THREAD_LIMIT"); n > 0 {
			count = min(count, n)
		}
	}
	for _, option := range options {
		if option.HasValue {
			if ignored, err = strconv.ParseUint(strings.TrimSpace(option.Value), 10, 64); err != nil {
				return c.Fatal(1, "invalid number: %s", gnu.Curly(option.Value))
			}
		}
	}
	c.Stdout.Printf("%d\n", count-min(ignored, count-1))
	return nil
}

var getconfSpec = getopt.Spec{Usage: "NAME [PATH]\nPrint a setting of the system.", Options: []string{"!a", "!v=SPECIFICATION"}, Status: 2}

func getconf(_ context.Context, c *command.Call) error {
	_, operands, err := getconfSpec.Parse(c)
	if err != nil {
		return err
	} else if len(operands) == 0 || len(operands) > 2 {
		return getconfSpec.Fail(c, "needs one name")
	}
	value, known := map[string]any{
		"_NPROCESSORS_ONLN": processors, "_NPROCESSORS_CONF": processors, "PAGESIZE": 4096, "PAGE_SIZE": 4096, "LONG_BIT": 64, "WORD_BIT": 32,
		"CHAR_BIT": 8, "INT_MAX": math.MaxInt32, "CLK_TCK": 100, "PATH": "/bin:/usr/bin", "NAME_MAX": 255, "PATH_MAX": 4096,
	}[operands[0]]
	if !known {
		return c.Unsupported(operands[0])
	}
	c.Stdout.Printf("%v\n", value)
	return nil
}

func threadSetting(c *command.Call, name string) uint64 {
	first, _, _ := strings.Cut(c.Getenv(name), ",")
	n, _ := strconv.ParseUint(strings.TrimSpace(first), 10, 64) // a bad one counts as none
	return n
}

type account struct {
	uid, gid    uint32
	user, group string
}

// eachAccount visits the named users, or the shell's own.
func eachAccount(c *command.Call, names []string, visit func(account)) {
	own := c.FS.User()
	if len(names) == 0 {
		names = []string{own.Name}
	}
	for _, name := range names {
		uid, ok := gnu.UserID(c.FS, name)
		user, known := gnu.UserName(c.FS, uid)
		if !ok || !known {
			c.Fail(1, "%s: no such user", gnu.Curly(name))
			continue
		}
		a := account{uid: uid, user: user}
		if uid == own.UID {
			a.gid = own.GID
		}
		a.group, _ = gnu.GroupName(c.FS, a.gid)
		visit(a)
	}
}

var groupsSpec = getopt.Spec{Usage: "[USER]...\nPrint the groups of each USER."}

func groups(_ context.Context, c *command.Call) error {
	_, names, err := groupsSpec.Parse(c)
	if err != nil {
		return err
	}
	eachAccount(c, names, func(a account) {
		if len(names) > 0 {
			c.Stdout.Print(a.user, " : ")
		}
		c.Stdout.Print(a.group, "\n")
	})
	return nil
}

var idSpec = getopt.Spec{
	Usage:   "[OPTION]... [USER]...\nPrint the user and group IDs of each USER.",
	Options: []string{"a", "Z|context", "g|group", "G|groups", "n|name", "r|real", "u|user", "z|zero"},
}

func id(_ context.Context, c *command.Call) error {
	options, names, err := idSpec.Parse(c)
	if err != nil {
		return err
	}
	set, only := letters(options), ""
	for _, letter := range [...]string{"u", "g", "G"} {
		if strings.Contains(set, letter) {
			only += letter
		}
	}
	switch {
	case strings.Contains(set, "Z"):
		return c.Fatal(1, "--context (-Z) works only on an SELinux-enabled kernel")
	case len(only) > 1:
		return c.Fatal(1, `cannot print "only" of more than one choice`)
	case only == "" && strings.ContainsAny(set, "nr"):
		return c.Fatal(1, "cannot print only names or real IDs in default format")
	case only == "" && strings.Contains(set, "z"):
		return c.Fatal(1, "option --zero not permitted in default format")
	}
	eachAccount(c, names, func(a account) {
		number, text := a.gid, a.group
		if only == "u" {
			number, text = a.uid, a.user
		}
		if only == "" {
			text = fmt.Sprintf("uid=%d(%s) gid=%d(%s) groups=%[3]d(%s)", a.uid, a.user, a.gid, a.group)
		} else if !strings.Contains(set, "n") {
			text = fmt.Sprint(number)
		}
		c.Stdout.Print(text, string(gnu.Terminator(strings.Contains(set, "z"))))
	})
	return nil
}
