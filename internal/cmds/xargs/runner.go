package xargs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/gnu"
	"github.com/whelk-sh/whelk/vfs"
)

const (
	maxParallel = 128
	stringSize  = 32        // the memory charged for an argument, beside its bytes
	childSize   = 256 << 10 // and for a command on a goroutine of its own
)

// The statuses of xargs.
const (
	someFailed = 123
	aborted    = 124
	killed     = 125
)

// runner starts commands, several at once if asked.
type runner struct {
	ctx          context.Context
	call         *command.Call
	stdin        *vfs.File
	parallel     int
	slotVariable string
	verbose      bool

	busy    []bool // by slot
	running int
	done    chan outcome
	failed  bool
	err     error // why no more commands may start
}

type outcome struct {
	name               string
	slot, size, status int
	err                error
}

func (r *runner) start(args []string) error {
	if r.wait(r.parallel - 1); r.err != nil {
		return r.err
	}
	c, o := r.call, outcome{name: args[0], size: lineSize(args) + stringSize*len(args)}
	if r.parallel > 1 {
		if r.done == nil {
			r.done, r.busy = make(chan outcome, r.parallel), make([]bool, r.parallel)
		}
		o.slot, o.size = slices.Index(r.busy, false), o.size+childSize
	}
	if err := cmp.Or(c.Meter.Work(o.size), c.Meter.Reserve(o.size)); err != nil {
		return err
	}
	launch := command.Launch{Args: args, Stdin: r.stdin, Env: r.environment(o.slot)}
	if r.verbose {
		r.trace(args)
	}
	if r.parallel == 1 {
		o.status, o.err = c.Shell.Run(r.ctx, launch)
		r.settle(o)
		return r.err
	}
	r.busy[o.slot] = true
	r.running++
	go func(o outcome) {
		o.status, o.err = c.Shell.Run(r.ctx, launch)
		r.done <- o
	}(o)
	return nil
}

func (r *runner) environment(slot int) []string {
	if r.slotVariable == "" {
		return nil
	}
	prefix := r.slotVariable + "="
	others := slices.DeleteFunc(r.call.Shell.Environ(), func(pair string) bool { return strings.HasPrefix(pair, prefix) })
	return append(others, prefix+strconv.Itoa(slot))
}

func (r *runner) trace(args []string) {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = gnu.ShellEscape.Quote(arg, r.call.UTF8())
	}
	r.call.Stderr.Print(strings.Join(quoted, " ") + "\n")
}

// wait takes the outcomes at hand, and more until at most limit commands run.
func (r *runner) wait(limit int) {
	for r.running > limit || len(r.done) > 0 {
		var o outcome
		select {
		case o = <-r.done:
		default:
			r.ctx.Done() // tells a shell that runs stages in turn that this one waits
			o = <-r.done
		}
		r.busy[o.slot] = false
		r.running--
		r.settle(o)
	}
}

func (r *runner) settle(o outcome) {
	c := r.call
	c.Meter.Release(o.size)
	failure, unstarted := errors.AsType[*command.StartError](o.err)
	switch signal := command.Signal(o.status - 128); {
	case r.err != nil:
	case unstarted:
		r.err = c.Fatal(failure.Status(), "%s: %v", o.name, failure.Err)
	case o.err != nil:
		r.err = o.err
	case o.status == 255:
		r.err = c.Fatal(aborted, "%s: exited with status 255; aborting", o.name)
	case signal == command.SIGKILL || signal == command.SIGPIPE || signal == command.SIGTERM || signal == command.SIGINT:
		r.err = c.Fatal(killed, "%s: terminated by signal %d", o.name, signal)
	case o.status != 0:
		r.failed = true
	}
}

func (r *runner) conclude(err error) error {
	r.wait(0)
	err = cmp.Or(err, r.err)
	if _, exits := errors.AsType[command.Exit](err); r.failed && (err == nil || exits) { // in GNU xargs too, it outranks the others
		return command.Exit(someFailed)
	}
	return err
}
