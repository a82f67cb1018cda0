package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/guard"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/vfs/hostfs"
)

const statusCannotRun = 126

func (e *Extension) run(ctx context.Context, c *command.Call, program Program, profile guard.Profile) error {
	fail := func(err error) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return c.Fatal(statusCannotRun, "%v", err)
	}
	request := guard.Request{
		Profile: profile, Rules: e.rules, Args: append([]string{program.Name}, c.Args...),
		Environ: e.environ, Exports: exports(c.Shell), WritesGit: true,
	}
	if err := place(&request, c.FS, program); err != nil {
		return fail(err)
	}
	plan, err := guard.Prepare(ctx, request)
	if err != nil {
		return fail(err)
	}
	for _, warning := range plan.Warnings {
		c.Warn("%s", warning)
	}
	input, stopInput, err := feed(ctx, c.Stdin.File())
	if err != nil {
		return fail(err)
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	var turns sync.Mutex
	stdout, stderr := &output{&turns, c.Stdout, stop}, &output{&turns, c.Stderr, stop}
	if c.Stdout.File() != nil && c.Stdout.File().SameDescription(c.Stderr.File()) {
		stderr = stdout // one pipe keeps the order of the two
	}
	result, err := plan.Run(running, guard.Streams{Stdin: input, Stdout: stdout, Stderr: stderr})
	stopInput()
	c.FS.FS().Refresh()
	if failed := cmp.Or(c.Stdout.Err(), c.Stderr.Err()); failed != nil {
		return failed
	} else if err != nil {
		return fail(err)
	}
	for _, repair := range result.Repairs {
		c.Warn("%s", repair)
	}
	if len(result.Blocked) > 0 {
		c.Warn("the guard blocked %s", strings.Join(result.Blocked, ", "))
	}
	return command.Exit(result.Status)
}

// exports leaves out the variables that describe the virtual machine.
func exports(shell command.Shell) []string {
	return slices.DeleteFunc(append([]string{}, shell.Environ()...), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "OLDPWD"}, name)
	})
}

// place puts a request in the host's directory, under the shell's own policy on files.
func place(r *guard.Request, view *vfs.View, program Program) error {
	b, err := view.Backing()
	dir, onHost := b.Backend.(*hostfs.Dir)
	switch {
	case err != nil && !errors.Is(err, vfs.ENOTSUP):
		return fmt.Errorf("the working directory: %w", err)
	case !onHost:
		return errors.New("the working directory is virtual, and a real program can run only in a directory mounted from the host")
	case b.Differs != "" && b.Mode == vfs.MountOverlay:
		return fmt.Errorf("%s has changes that are not applied to the host, so a real program would not see them", b.Differs)
	case b.Differs != "":
		return fmt.Errorf("%s is virtual or another mount, so a real program would not see it", b.Differs)
	}
	top, err := dir.Path()
	if err == nil {
		top, err = filepath.EvalSymlinks(top)
	}
	if err != nil {
		return errors.New("the mounted directory has moved on the host")
	}
	// onTheHost gives the part of the mount that lies at or below one of the shell's paths.
	onTheHost := func(name string) (string, bool) {
		if below, err := filepath.Rel(b.Top, path.Clean(name)); err == nil && filepath.IsLocal(below) {
			return filepath.Join(top, below), true
		}
		below, err := filepath.Rel(name, b.Top)
		return top, err == nil && filepath.IsLocal(below)
	}
	r.Project, r.Links = top, map[string]string{b.Top: top}
	r.Dir, _ = onTheHost(b.Dir)
	// An overlay promises that the host does not change before its review.
	r.ReadOnly = program.ReadOnly || len(program.Within) > 0 || b.Mode != vfs.MountWritable
	for _, name := range b.ReadOnly {
		if sealed, ok := onTheHost(name); ok {
			r.Rules = r.Rules.Plus(guard.Rules{DenyWrite: []string{sealed}})
		}
	}
	if len(program.Within) > 0 {
		r.Within = []string{}
	}
	for _, name := range program.Within {
		if shown, ok := onTheHost(name); ok {
			r.Within = append(r.Within, shown)
		}
	}
	if b.Denies != nil {
		r.Denies = func(name string) bool {
			below, inside := strings.CutPrefix(name, top+"/")
			return inside && b.Denies(path.Join(b.Top, below))
		}
	}
	return nil
}

// output streams to the shell. A call serves one goroutine at a time, and a failed write ends the program.
type output struct {
	turns *sync.Mutex
	to    *command.Output
	stop  func()
}

func (o *output) Write(p []byte) (int, error) {
	o.turns.Lock()
	defer o.turns.Unlock()
	n, _ := o.to.Write(p) // the error sticks
	err := o.to.Flush()
	if err != nil {
		o.stop()
	}
	return n, err
}
