package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/term"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/store"
	"github.com/whelk-sh/whelk/internal/repl"
)

// longestScript bounds a script file. Any that the default memory limit lets a shell parse is shorter.
const longestScript = 256 << 20

func scriptFlags() []flagGroup {
	forBash := func(name string) func(*settings, string) error {
		return func(s *settings, _ string) error {
			s.bashFlags = append(s.bashFlags, name)
			return nil
		}
	}
	return append(shellFlags(), reportFlags(), flagGroup{"As in bash", []flag{
		{"--login", "", "read the sandbox's ~/.bash_profile first", forBash("--login")},
		{"--noprofile", "", "do not", forBash("--noprofile")},
		{"--norc", "", "do not read the sandbox's ~/.bashrc when interactive", forBash("--norc")},
		{"--posix", "", "follow POSIX where bash differs", forBash("--posix")},
		{"--verbose", "", "print lines as they are read", forBash("--verbose")},
	}})
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// readScript finds the script that the operands name, and the options that go with it.
func (s *settings) readScript() (script string, call []bash.ExecOption, status int, err error) {
	args := s.operands
	switch {
	case s.command && len(args) == 0:
		return "", nil, statusUsage, usagef("-c needs a script")
	case s.command:
		if script, args = args[0], args[1:]; len(args) > 0 {
			call, args = append(call, bash.Name(args[0])), args[1:]
		}
	case !s.readsStdin():
		if script, err = readHostFile(args[0]); errors.Is(err, fs.ErrNotExist) {
			return "", nil, 127, err
		} else if err != nil {
			return "", nil, 126, err
		}
		call, args = append(call, bash.AsFile(s.scriptName(args[0]))), args[1:]
	}
	return script, append(call, bash.Args(args...), bash.Flags(s.bashFlags...)), 0, nil
}

func (s *settings) readsStdin() bool { return !s.command && (s.stdin || len(s.operands) == 0) }

// scriptName is $0. For a script in the workspace it leads there, as "$(dirname "$0")" must.
func (s *settings) scriptName(name string) string {
	if relative, ok := within(s.workspace, name); ok && relative != path.Clean(filepath.ToSlash(name)) {
		return path.Join(s.workDir(), relative)
	}
	return name
}

func readHostFile(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, bareError(err))
	}
	defer file.Close() //nolint:errcheck // only read
	return readAll(name, file)
}

func readAll(name string, r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, longestScript+1))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, bareError(err))
	} else if len(data) > longestScript {
		return "", fmt.Errorf("%s: a script may have at most %d MiB", name, longestScript>>20)
	}
	return string(data), nil
}

func runScript(s *settings) (int, error) {
	script, call, status, err := s.readScript()
	if err != nil {
		return status, err
	}
	var terminals []int
	for fd, file := range [...]*os.File{os.Stdin, os.Stdout, os.Stderr} {
		if isTerminal(file) && (fd == 0 || !s.report.json) {
			terminals = append(terminals, fd)
		}
	}
	prompts := s.readsStdin() && !s.report.json && isTerminal(os.Stdin) && isTerminal(os.Stderr)
	first := []bash.Option{bash.WithTerminals(terminals...)}
	if prompts || s.interactive {
		first = append(first, bash.Interactive())
	}
	ctx := context.Background()
	run, err := s.newSession(ctx, first)
	if err != nil {
		return statusUsage, err
	}
	signals := relaySignals(run.shell)
	if prompts {
		err = run.interact(ctx, call)
	} else if s.readsStdin() {
		err = run.exec(ctx, script, append(call, bash.FromStdin()))
	} else {
		err = run.exec(ctx, script, call)
	}
	if err = errors.Join(err, run.finish(ctx)); err != nil {
		return max(run.result.Status, statusFailed), err
	}
	signals.reraise(run.result.Status)
	return run.result.Status, nil
}

// session is one shell of the program, from its start to the fate of its changes.
type session struct {
	*settings
	shell    *bash.Shell
	state    *store.File
	terminal *repl.Terminal // if the shell is interactive
	result   bash.Result
	stopped  error // why the script was cut short
}

func (s *settings) newSession(ctx context.Context, first []bash.Option) (*session, error) {
	if err := s.checkReport(); err != nil {
		return nil, err
	}
	options, err := s.shellOptions(first...)
	if err != nil {
		return nil, err
	}
	run := &session{settings: s}
	return run, run.open(ctx, options)
}

func (run *session) exec(ctx context.Context, script string, call []bash.ExecOption) error {
	out := new(streams)
	if call = append(call, bash.Stdin(standardInput())); !run.report.json {
		call = append(call, bash.Stdout(out), bash.Stderr(errorStream{out}))
	}
	result, stopped := run.shell.Exec(ctx, script, call...)
	run.result, run.stopped = *result, stopped
	return out.finish()
}

func (run *session) interact(ctx context.Context, first []bash.ExecOption) (err error) {
	run.terminal = repl.Open()
	run.result.Status, err = run.terminal.Run(ctx, run.shell, []bash.ExecOption{bash.Stdout(hostStream{os.Stdout}), bash.Stderr(hostStream{os.Stderr})}, first...)
	return err
}
