// Package launch has the commands that find, start and time other commands.
package launch

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/getopt"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

// Commands lists the family.
func Commands() command.List {
	return command.List{
		{Name: "env", Run: env}, {Name: "nice", Run: nice}, {Name: "nohup", Run: nohup}, {Name: "printenv", Run: printenv},
		{Name: "sleep", Run: sleep}, {Name: "stdbuf", Run: stdbuf}, {Name: "timeout", Run: timeout}, {Name: "which", Run: which},
	}
}

// ownFailure is the status of a launcher that fails before its command starts.
const ownFailure = 125

const cannotRun = "failed to run command %s: %v"

// start runs a program and ends with its status. The format takes the name and the error if it cannot start.
func start(ctx context.Context, c *command.Call, launch command.Launch, format string) error {
	status, err := c.Run(ctx, launch)
	if failure, ok := errors.AsType[*command.StartError](err); ok {
		return c.Fatal(failure.Status(), format, gnu.Curly(launch.Args[0]), failure.Err)
	}
	return cmp.Or(err, error(command.Exit(status)))
}

var sleepSpec = getopt.Spec{Usage: "NUMBER[smhd]...\nWait for the sum of the times given."}

func sleep(ctx context.Context, c *command.Call) error {
	_, operands, err := sleepSpec.Parse(c)
	if err != nil {
		return err
	}
	if len(operands) == 0 {
		return sleepSpec.Fail(c, "missing operand")
	}
	var total time.Duration
	for _, operand := range operands {
		interval, ok := gnu.ParseInterval(operand)
		if !ok {
			return sleepSpec.Fail(c, "invalid time interval %s", gnu.Curly(operand))
		}
		total += min(interval, math.MaxInt64-total)
	}
	return gnu.Sleep(ctx, total)
}

var timeoutSpec = getopt.Spec{
	Usage:   "[OPTION] DURATION COMMAND [ARG]...\nRun COMMAND, and end it with status 124 if it outlasts DURATION.",
	Options: []string{"p|preserve-status", "f|foreground", "k|kill-after=DURATION", "s|signal=SIGNAL", "v|verbose"},
	Status:  ownFailure,
	InOrder: true,
}

// deadline is when timeout sends which signal.
type deadline struct {
	after, killAfter  time.Duration
	signal            command.Signal
	preserve, verbose bool
}

func timeout(ctx context.Context, c *command.Call) error {
	options, args, err := timeoutSpec.Parse(c)
	if err != nil {
		return err
	}
	if len(args) < 2 {
		c.Stderr.Print("Try 'timeout --help' for more information.\n")
		return command.Exit(ownFailure)
	}
	d := deadline{signal: command.SIGTERM}
	for _, option := range append(options, getopt.Option{Value: args[0]}) {
		ok := true
		switch option.Name {
		case "":
			d.after, ok = gnu.ParseInterval(option.Value)
		case "k":
			d.killAfter, ok = gnu.ParseInterval(option.Value)
		case "s":
			if d.signal, ok = command.ParseSignal(option.Value); !ok {
				return timeoutSpec.Fail(c, "%s: invalid signal", gnu.Curly(option.Value))
			}
		case "p":
			d.preserve = true
		case "v":
			d.verbose = true
		}
		if !ok {
			return timeoutSpec.Fail(c, "invalid time interval %s", gnu.Curly(option.Value))
		}
	}
	if d.after == 0 {
		return start(ctx, c, command.Launch{Args: args[1:]}, cannotRun)
	}
	return d.run(ctx, c, args[1:])
}

func (d *deadline) run(ctx context.Context, c *command.Call, args []string) error {
	limited, send := context.WithCancelCause(ctx)
	defer send(nil)
	first := time.AfterFunc(d.after, func() {
		if d.signal.Fatal() {
			send(d.signal)
		}
	})
	if d.killAfter > 0 {
		defer time.AfterFunc(d.after+min(d.killAfter, math.MaxInt64-d.after), func() { send(command.SIGKILL) }).Stop()
	}
	err := start(limited, c, command.Launch{Args: args}, cannotRun)
	if _, exited := errors.AsType[command.Exit](err); first.Stop() || !exited {
		return err
	}
	if d.verbose {
		c.Warn("sending signal %s to command %s", d.signal.Name(), gnu.Curly(args[0]))
	}
	if d.preserve || errors.Is(err, command.Exit(128+int(command.SIGKILL))) {
		return err
	}
	return command.Exit(124)
}

var niceSpec = getopt.Spec{
	Usage:   "[OPTION] [COMMAND [ARG]...]\nRun COMMAND with a changed niceness, or print the niceness.",
	Options: []string{"n|adjustment=N", "#"},
	Status:  ownFailure,
	InOrder: true,
}

// nicenessKey finds the niceness in a context. Scheduling takes no notice of it.
type nicenessKey struct{}

func nice(ctx context.Context, c *command.Call) error {
	args := c.Args
	if len(args) > 0 && len(args[0]) > 2 && (args[0][:2] == "--" || args[0][:2] == "-+") && gnu.IsDigit(args[0][2]) {
		args = append([]string{"-n" + args[0][1:]}, args[1:]...)
	}
	options, args, err := niceSpec.ParseArgs(c, args)
	if err != nil {
		return err
	}
	niceness, _ := ctx.Value(nicenessKey{}).(int64)
	adjustment := int64(10)
	for _, option := range options {
		if adjustment, err = strconv.ParseInt(option.Value, 10, 16); err != nil && !errors.Is(err, strconv.ErrRange) {
			return c.Fatal(ownFailure, "invalid adjustment %s", gnu.Curly(option.Value))
		}
	}
	switch {
	case len(args) == 0 && len(options) > 0:
		return niceSpec.Fail(c, "a command must be given with an adjustment")
	case len(args) == 0:
		c.Stdout.Printf("%d\n", niceness)
		return nil
	case adjustment < 0 && c.FS.User().UID != 0:
		c.Warn("cannot set niceness: %v", vfs.EACCES)
		adjustment = 0
	}
	return start(context.WithValue(ctx, nicenessKey{}, min(max(niceness+adjustment, -20), 19)), c, command.Launch{Args: args}, "%s: %v")
}

var nohupSpec = getopt.Spec{Usage: "COMMAND [ARG]...\nRun COMMAND apart from the terminal.", Status: ownFailure, InOrder: true}

func nohup(ctx context.Context, c *command.Call) error {
	_, args, err := nohupSpec.Parse(c)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		return nohupSpec.Fail(c, "missing operand")
	}
	launch := command.Launch{Args: args, Stdout: c.Stdout.File()}
	isTerminal := func(f *vfs.File) bool { return f != nil && f.IsTerminal() }
	var notes []string
	if isTerminal(c.Stdin.File()) {
		launch.Stdin, notes = vfs.NewText(ctx, ""), append(notes, "ignoring input")
	}
	if isTerminal(launch.Stdout) {
		if launch.Stdout, err = c.FS.OpenFile("nohup.out", vfs.WriteOnly|vfs.Create|vfs.Append, 0o600); err != nil {
			return c.Fatal(ownFailure, "failed to open 'nohup.out': %v", err)
		}
		defer func() { _ = launch.Stdout.Close() }()
		notes = append(notes, "appending output to 'nohup.out'")
	} else if isTerminal(c.Stderr.File()) {
		notes = append(notes, "redirecting stderr to stdout")
	}
	if isTerminal(c.Stderr.File()) {
		launch.Stderr = launch.Stdout
	}
	if len(notes) > 0 {
		c.Warn("%s", strings.Join(notes, " and "))
	}
	return start(ctx, c, launch, cannotRun)
}

var stdbufSpec = getopt.Spec{
	Usage:   "OPTION... COMMAND\nRun COMMAND. Commands here flush their output whenever they wait for input.",
	Options: []string{"i|input=MODE", "o|output=MODE", "e|error=MODE"},
	Status:  ownFailure,
	InOrder: true,
}

func stdbuf(ctx context.Context, c *command.Call) error {
	options, args, err := stdbufSpec.Parse(c)
	if err != nil {
		return err
	}
	for _, option := range options {
		if option.Value == "L" && option.Name == "i" {
			return stdbufSpec.Fail(c, "line buffering stdin is meaningless")
		}
		if _, err := gnu.ParseSize(option.Value, "k"); err != nil && option.Value != "L" {
			return c.Fatal(ownFailure, "invalid mode %s%s", gnu.Curly(option.Value), gnu.SizeProblem(err))
		}
	}
	switch {
	case len(args) == 0:
		return stdbufSpec.Fail(c, "missing operand")
	case len(options) == 0:
		return stdbufSpec.Fail(c, "you must specify a buffering mode option")
	}
	return start(ctx, c, command.Launch{Args: args}, cannotRun)
}

var whichSpec = getopt.Spec{
	Usage:   "[-as] NAME...\nPrint the file that each NAME would run.",
	Options: []string{"a|all", "s"},
	Status:  2,
	InOrder: true,
}

func which(_ context.Context, c *command.Call) error {
	options, names, err := whichSpec.Parse(c)
	if err != nil {
		return err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(options, func(o getopt.Option) bool { return o.Name == name })
	}
	allFound := len(names) > 0
	for _, name := range names {
		found := false
		for dir := range strings.SplitSeq(c.Getenv("PATH"), ":") {
			path := name
			if !strings.Contains(name, "/") {
				path = cmp.Or(dir, ".") + "/" + name
			}
			if err := c.Meter.Work(gnu.FileCost); err != nil {
				return err
			}
			if info, _ := c.FS.Stat(path); info.Mode.IsRegular() && c.FS.Access(path, vfs.CanExecute) == nil {
				if found = true; !has("s") {
					c.Stdout.Print(path, "\n")
				}
			}
			if path == name || found && !has("a") {
				break
			}
		}
		allFound = allFound && found
	}
	if !allFound {
		return command.Exit(1)
	}
	return nil
}
