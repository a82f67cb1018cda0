package interp

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// shellView is a Runner as the command that it is waiting for sees it. Its
// methods only read the Runner, so they are safe for concurrent use.
type shellView Runner

func (v *shellView) Getenv(name string) (string, bool) {
	if v.environ == nil && name == "_" {
		return v.program, v.program != ""
	} else if v.environ == nil {
		return v.Peek(name, true)
	}
	for _, pair := range slices.Backward(v.environ) {
		if len(pair) > len(name) && pair[len(name)] == '=' && strings.HasPrefix(pair, name) {
			return pair[len(name)+1:], true
		}
	}
	return "", false
}

func (v *shellView) Environ() []string {
	if v.environ != nil {
		return slices.Clone(v.environ)
	} else if v.program != "" {
		return append(v.State.Environ(), "_="+v.program)
	}
	return v.State.Environ()
}

func (v *shellView) Var(name string) (string, bool) {
	if text, ok := v.Getenv(name); ok && v.environ != nil {
		return text, true
	}
	return v.Peek(name, false)
}

func (v *shellView) Descriptor(fd int) *vfs.File { return (*Runner)(v).File(fd) }
func (v *shellView) Now() time.Time              { return v.Session.Now() }
func (v *shellView) Random() io.Reader           { return v.Session.Random }
func (v *shellView) Hostname() string            { return v.FS.Hostname() }

func (v *shellView) Collects(f *vfs.File) bool {
	call := v.Session.call.Load()
	for fd := 1; call != nil && f != nil && fd < len(call.Streams); fd++ {
		if call.Collected[fd] && f.SameDescription(call.Streams[fd]) {
			return true
		}
	}
	return false
}

func (v *shellView) Processes() []command.Process {
	main := &v.Session.main.process
	list := []command.Process{{PID: main.pid, Parent: 1, Command: "bash", Started: main.started}}
	for _, p := range v.Session.registered() {
		text := "bash"
		if p.stmt != nil {
			text = clip(ast.Format(p.stmt), 200)
		}
		list = append(list, command.Process{PID: p.pid, Parent: p.parent, Command: text, Started: p.started})
	}
	return list
}

func (v *shellView) NoteUnsupported(name, feature string) {
	v.Session.note(Note{Command: name, Feature: feature})
}

func (v *shellView) NoteLimit(name string, limit *command.LimitError) {
	v.Session.note(Note{Command: name, Limit: limit})
}

func (v *shellView) Run(ctx context.Context, launch command.Launch) (int, error) {
	r := (*Runner)(v)
	if len(launch.Args) == 0 {
		return 0, &command.StartError{Err: vfs.ENOENT}
	}
	var child *Runner
	if err := r.Attempt(func() { child = r.fork(ctx, false) }); err != nil {
		return signalled(err)
	}
	var failure *command.StartError
	status, halt := child.run(func(r *Runner) { r.Status, failure = r.launch(&launch) })
	if failure != nil {
		return 0, failure
	} else if halt != nil {
		return signalled(halt)
	}
	return status, nil
}

func signalled(err error) (int, error) {
	if signal, ok := errors.AsType[command.Signal](err); ok {
		return 128 + int(signal), nil
	}
	return 0, err
}

// launch starts a program for another, as execvp would.
func (r *Runner) launch(l *command.Launch) (int, *command.StartError) {
	s, name := r.Session, l.Args[0]
	r.Work(10 * len(l.Args))
	s.count(&s.commands, s.MaxCommands, "command", "Limits.Commands", "--max-commands")
	r.bare, r.Subshell = true, r.Subshell-1
	for fd, file := range [...]*vfs.File{l.Stdin, l.Stdout, l.Stderr} {
		if file != nil {
			r.swap(fd, descriptor{file: file})
		}
	}
	if l.Env != nil {
		r.environ = l.Env
	}
	if l.Dir != "" {
		if err := r.FS.Chdir(l.Dir); err != nil {
			return 0, &command.StartError{Name: name, Err: err}
		}
		r.Dir, _ = r.FS.Getwd()
	}
	if l.Func != nil {
		defer r.Leave(r.Enter(ast.Cost{Bytes: launchCost + state.Size(l.Args)}))
		return r.start(name, l.Func, l.Args), nil
	}
	at := r.search(name, "")
	if at.file == "" {
		for candidate := range r.SearchPath(name, "") {
			if info, _ := r.FS.Stat(candidate); name != "" && info.Mode.IsDir() { // execvp tries directories too
				return 0, &command.StartError{Name: name, Err: vfs.EACCES}
			}
		}
		s.note(Note{Command: name, Feature: "command not found"})
		return 0, &command.StartError{Name: name, Err: vfs.ENOENT}
	}
	status, failure := r.exec(at, l.Args)
	if failure != nil && errors.Is(failure.Err, vfs.EISDIR) {
		failure.Err = vfs.EACCES
	}
	return status, failure
}

// Replace runs a program in place of the shell, as exec does. With env not nil,
// that is all of its environment.
func (r *Runner) Replace(file string, args, env []string) *command.StartError {
	outer := r.environ
	defer func() { r.environ, r.replacing = outer, false }()
	r.environ, r.replacing = env, true
	status, failure := r.Exec(file, args)
	if failure == nil {
		r.SetTrap("EXIT", "", true)
		r.Exit(status)
	}
	return failure
}
