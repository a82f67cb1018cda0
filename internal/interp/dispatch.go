package interp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/ast"
	"github.com/whelk-sh/whelk/internal/state"
	"github.com/whelk-sh/whelk/vfs"
)

// launchCost is the memory of a running program, beside its arguments.
const launchCost = 8 << 10

// Invocation is a builtin or a program that is about to start.
type Invocation struct {
	// Name is the command itself, whatever path or link led to it.
	Name    string
	Args    []string // after the name
	Builtin bool
	Dir     string
	Line    int
}

// Interceptor surrounds the start of a command. It may change the arguments
// that it passes to run, or refuse with an error. A [Refusal] fails only the
// command; any other error ends the call.
type Interceptor func(ctx context.Context, inv Invocation, run func(args []string) int) (int, error)

// Refusal says why a command may not run.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// RunBuiltin runs a builtin through the dispatcher.
func (r *Runner) RunBuiltin(b *Builtin, args []string) int {
	if r.Session.Intercept == nil {
		return b.Run(r, args)
	}
	return r.intercept(b.Name, args, true, func(args []string) int { return b.Run(r, args) })
}

func (r *Runner) intercept(name string, args []string, builtin bool, run func([]string) int) int {
	inv := Invocation{Name: name, Args: slices.Clone(args[1:]), Builtin: builtin, Dir: r.Dir, Line: r.Line}
	status, err := r.Session.Intercept(r.ctx, inv, func(changed []string) int { return run(append(args[:1:1], changed...)) })
	if refusal, ok := errors.AsType[Refusal](err); ok {
		r.Warn("%s: %s", name, string(refusal))
		return 126
	}
	state.Check(err)
	return status
}

// Executable reports whether path is a file that the user may run.
func (r *Runner) Executable(path string) bool {
	info, err := r.FS.Stat(path)
	return err == nil && !info.Mode.IsDir() && (info.Program != "" || r.FS.Access(path, vfs.CanExecute) == nil)
}

// SearchPath yields name under each directory of a search path, or with "", of PATH.
func (r *Runner) SearchPath(name, path string) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		for dir := range strings.SplitSeq(r.searchPath(path), ":") {
			if !yield(r.candidate(dir, name)) {
				return
			}
		}
	}
}

func (r *Runner) candidate(dir, name string) string {
	r.Work(200 + len(name))
	return strings.TrimSuffix(cmp.Or(dir, "."), "/") + "/" + name
}

func (r *Runner) searchPath(given string) string {
	if given != "" {
		return given
	} else if r.environ == nil && !r.bare {
		path, _ := r.Text(state.Path)
		return path
	} else if path, ok := (*shellView)(r).Getenv("PATH"); ok {
		return path
	}
	return state.DefaultPath
}

// LookPath finds the program that a name stands for. If no file is executable,
// it is the first that exists.
func (r *Runner) LookPath(name, path string) string { return r.search(name, path).file }

// found is the end of a search. Its program is set if the file was seen to be one of the shell's own.
type found struct{ file, program string }

func (r *Runner) search(name, path string) (first found) {
	if strings.Contains(name, "/") {
		return found{file: name}
	}
	for dir := range strings.SplitSeq(r.searchPath(path), ":") {
		candidate := r.candidate(dir, name)
		if info, err := r.FS.Stat(candidate); err != nil || info.Mode.IsDir() {
			continue
		} else if info.Program != "" || r.FS.Access(candidate, vfs.CanExecute) == nil {
			return found{candidate, info.Program}
		} else if first.file == "" {
			first.file = candidate
		}
	}
	return first
}

func (r *Runner) locate(name string) found {
	usual := !r.Raw(state.Path).IsTemporary() && r.Flags&state.HashAll != 0
	if file, ok := r.Hashed.Get(name); ok && usual && (r.Shopts&state.CheckHash == 0 || r.Executable(file)) {
		if !r.forked && r.hits != nil {
			r.hits[name]++
		}
		return found{file: file}
	}
	at := r.search(name, "")
	if usual && !r.disposable && at.file != name && (at.program != "" || r.Executable(at.file)) {
		r.Remember(name, at.file, 1)
	}
	return at
}

// Remember records where a program is, and how often it has been run.
func (r *Runner) Remember(name, file string, hits int) {
	if r.Hashed.Len() == 0 || r.hits == nil {
		r.hits = map[string]int{}
	}
	name = strings.Clone(name)
	r.Hashed.Set(&r.State, name, file)
	r.hits[name] = hits
}

// Hits is how often this process has run a remembered program.
func (r *Runner) Hits(name string) int { return r.hits[name] }

// RunProgram runs a program for the shell, and reports a failure to start as
// bash does. If path is not empty, it is searched in place of PATH.
func (r *Runner) RunProgram(args []string, path string) int {
	name, at := args[0], found{}
	if path != "" {
		at = r.search(name, path)
	} else {
		at = r.locate(name)
	}
	if at.file == "" && r.Session.Commands.Replaces(name) {
		at.file = "/usr/bin/" + name
	}
	if at.file == "" {
		return r.notFound(args)
	}
	var err *command.StartError
	r.program = at.file
	status := r.interruptible(func() (status int) {
		status, err = r.exec(at, args)
		return status
	})
	if err == nil {
		return status
	}
	r.Warn("%s: %v", at.file, err.Err)
	return err.Status()
}

func (r *Runner) notFound(args []string) int {
	const handler = "command_not_found_handle"
	if f := r.FindFunction(handler); f != nil {
		return r.await(r.fork(r.ctx, false), func(r *Runner) {
			r.Undefine(handler)
			r.Call(f, append([]string{handler}, args...))
		})
	}
	r.Session.note(Note{Command: args[0], Feature: "command not found"})
	name := args[0]
	if strings.ContainsFunc(name, func(c rune) bool { return c < ' ' }) {
		name = r.quoteControls(name)
	}
	r.Warn("%s: command not found", name)
	if hint := r.Session.Commands.Hint(args[0]); hint != "" {
		r.Warn("%s: %s", name, hint)
	}
	return 127
}

// Exec runs the file as a program.
func (r *Runner) Exec(file string, args []string) (int, *command.StartError) {
	return r.exec(found{file: file}, args)
}

func (r *Runner) exec(at found, args []string) (int, *command.StartError) {
	defer r.Leave(r.Enter(ast.Cost{Bytes: launchCost + state.Size(args)}))
	if at.program != "" {
		return r.start(at.program, nil, args), nil
	}
	file := at.file
	info, err := r.FS.Stat(file)
	switch {
	case err != nil:
	case info.Program != "":
		return r.start(info.Program, nil, args), nil
	case info.Mode.IsDir():
		err = vfs.EISDIR
	case !info.Mode.IsRegular():
		err = vfs.EACCES
	default:
		if err = r.FS.Access(file, vfs.CanExecute); err == nil {
			return r.execFile(file, args)
		}
	}
	r.CheckIO(err)
	return 0, &command.StartError{Name: file, Err: err}
}

// execFile runs a script, or a copy of a program.
func (r *Runner) execFile(name string, args []string) (int, *command.StartError) {
	head, err := r.readHead(name)
	first, _, _ := strings.Cut(head, "\n")
	if program, ok := strings.CutPrefix(first, vfs.ProgramMagic); ok && r.Executable("/usr/bin/"+program) {
		return r.start(program, nil, args), nil
	} else if err == nil && isBinary(head) {
		err = errors.New("cannot execute binary file: " + vfs.ENOEXEC.Error())
	}
	if err != nil {
		return 0, &command.StartError{Name: name, Err: err}
	}
	line, hasInterpreter := strings.CutPrefix(first, "#!")
	if line = strings.Trim(line, " \t"); !hasInterpreter || line == "" {
		return r.start("bash", nil, append([]string{"bash", "--", name}, args[1:]...)), nil
	}
	words := []string{line}
	if i := strings.IndexAny(line, " \t"); i >= 0 {
		words = []string{line[:i], strings.TrimLeft(line[i:], " \t")}
		if strings.HasSuffix(words[0], "/env") && !strings.HasPrefix(words[1], "-") {
			words = append(words[:1], strings.Fields(words[1])...) // as if with env -S
		}
	}
	status, failure := r.Exec(words[0], append(append(words, name), args[1:]...))
	if failure != nil && failure.Status() == 127 {
		r.Session.note(Note{Command: words[0], Feature: "command not found"})
		r.Warn("%s: cannot execute: required file not found (%s)", name, r.quoteControls(words[0]))
		return 127, nil
	}
	return status, failure
}

func (r *Runner) readHead(name string) (string, error) {
	file, err := r.FS.Open(name)
	if r.CheckIO(err); err != nil {
		return "", err
	}
	defer descriptor{file: file, owned: true}.close()
	var head [256]byte
	n, _ := file.Read(head[:]) // what cannot be read fails again in the interpreter
	return string(head[:n]), nil
}

// start is where every program starts. If fn is nil, the name decides what runs.
func (r *Runner) start(name string, fn command.Func, args []string) int {
	if !r.Session.Commands.Allows(name) {
		return r.notFound(append([]string{name}, args[1:]...))
	} else if r.Session.Intercept == nil {
		return r.startNow(name, fn, args)
	}
	return r.intercept(name, args, false, func(args []string) int { return r.startNow(name, fn, args) })
}

func (r *Runner) startNow(name string, fn command.Func, args []string) int {
	r.Work(processWork)
	var fallback command.Func
	if fn == nil {
		fn, fallback = r.Session.Commands.Resolve(name)
	}
	if fn == nil {
		if name == "bash" || name == "sh" {
			return r.runShell(name, args)
		} else if b := r.Session.Builtin(name); b != nil && b.Program {
			return r.runBuiltinAsProgram(b, args)
		}
		fn, fallback = fallback, nil
	}
	if fn == nil {
		return r.notFound(args)
	}
	args, r.wrapping = append([]string{name}, args[1:]...), name == "env" || name == "nohup" || name == "nice" || name == "stdbuf"
	status, err := command.Invoke(r.ctx, fn, args, (*shellView)(r), &r.FS, &r.Meter)
	if decline, ok := err.(command.Decline); ok { //nolint:errorlint // Invoke does not wrap it
		if fallback == nil {
			fallback = func(_ context.Context, c *command.Call) error { return c.Unsupported(string(decline)) }
		}
		status, err = command.Invoke(r.ctx, fallback, args, (*shellView)(r), &r.FS, &r.Meter)
	}
	state.Check(err)
	return status
}

func (r *Runner) runBuiltinAsProgram(b *Builtin, args []string) int {
	child := r.fork(r.ctx, false)
	child.bare, child.Shopts = true, state.DefaultShopts
	return r.await(child, func(r *Runner) { r.Status = b.Run(r, append([]string{b.Name}, args[1:]...)) })
}

// AsProgram reports whether a builtin is running as the program of its name.
func (r *Runner) AsProgram() bool { return r.bare }
