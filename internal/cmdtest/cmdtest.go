// Package cmdtest runs commands in tests, with no interpreter around them.
package cmdtest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/budget"
	"github.com/whelk-sh/whelk/vfs"
)

// Result is what one command did.
type Result struct {
	Stdout, Stderr string
	Status         int
	Err            error // a tripped limit, or a command.Decline
	Unsupported    []string
	Limits         []*command.LimitError
	Work           int64
}

// Box is a filesystem and some commands. Its fields may be changed between runs.
type Box struct {
	View     vfs.View // at /home/user
	Env      []string
	Limits   budget.Limits
	Timeout  time.Duration
	Commands command.Set

	t testing.TB
}

// Now is the time that a Box's clock always shows.
func Now() time.Time { return time.Date(2024, 2, 29, 12, 34, 56, 0, time.UTC) }

// New returns a Box that holds files. A name that ends in "/" is a directory.
func New(t testing.TB, commands command.Set, files map[string]string) *Box {
	t.Helper()
	fs := vfs.New(vfs.Config{
		User: vfs.User{Name: "user", UID: 1000, GID: 1000, Home: "/home/user"}, Hostname: "whelk",
		Now: Now, Random: rand.NewChaCha8([32]byte{}), MaxBytes: 256 << 20, MaxInodes: 100_000,
	})
	box := &Box{
		View: fs.View(context.Background()), Env: []string{"PATH=/usr/bin:/bin", "HOME=/home/user", "LANG=C.UTF-8"},
		Limits: budget.Limits{Work: 50e9, Memory: 256 << 20, Depth: 1000}, Timeout: 30 * time.Second, Commands: commands, t: t,
	}
	for name, content := range files {
		err := box.View.MkdirAll(path.Dir(name), 0o777)
		if err == nil && !strings.HasSuffix(name, "/") {
			err = box.View.WriteFile(name, []byte(content), 0o666)
		}
		if err != nil {
			t.Fatalf("creating %s: %v", name, err)
		}
	}
	return box
}

// Run runs the command args[0]. It fails the test if memory stays charged.
func (b *Box) Run(stdin string, args ...string) Result {
	b.t.Helper()
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, b.Timeout, budget.TimeError(b.Timeout))
	defer cancel()
	var stdout, stderr bytes.Buffer
	var result Result
	s := &shell{box: b, env: b.Env, view: b.View, budget: budget.New(b.Limits, nil), result: &result, mu: new(sync.Mutex)}
	s.budget.Begin(stop)
	s.files = [3]*vfs.File{
		vfs.NewText(ctx, stdin), vfs.NewStream(ctx, vfs.Stream{Writer: &stdout}), vfs.NewStream(ctx, vfs.Stream{Writer: &stderr}),
	}
	s.captures = [2]*vfs.File(s.files[1:])
	result.Status, result.Err = s.Run(ctx, command.Launch{Args: args})
	result.Stdout, result.Stderr, result.Work = stdout.String(), stderr.String(), s.budget.Work()
	if held := s.budget.Memory(); held != 0 {
		b.t.Errorf("%q left %d bytes charged", args, held)
	}
	return result
}

type shell struct {
	box      *Box
	env      []string
	view     vfs.View
	files    [3]*vfs.File
	captures [2]*vfs.File
	budget   *budget.Budget
	mu       *sync.Mutex
	result   *Result
}

func (s *shell) Getenv(name string) (string, bool) {
	for _, pair := range slices.Backward(s.env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

func (s *shell) Environ() []string              { return slices.Clone(s.env) }
func (s *shell) Var(name string) (string, bool) { return s.Getenv(name) }
func (s *shell) Now() time.Time                 { return Now() }
func (s *shell) Random() io.Reader              { return rand.NewChaCha8([32]byte{}) }
func (s *shell) Hostname() string               { return "whelk" }

func (s *shell) Processes() []command.Process {
	return []command.Process{{PID: 1000, Parent: 1, Command: "bash", Started: Now()}}
}

func (s *shell) Collects(f *vfs.File) bool {
	return f != nil && slices.ContainsFunc(s.captures[:], f.SameDescription)
}

func (s *shell) Descriptor(fd int) *vfs.File {
	if fd < 0 || fd >= len(s.files) {
		return nil
	}
	return s.files[fd]
}

func (s *shell) NoteUnsupported(name, feature string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Unsupported = append(s.result.Unsupported, name+": "+feature)
}

func (s *shell) NoteLimit(_ string, limit *command.LimitError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Limits = append(s.result.Limits, limit)
}

func (s *shell) Run(ctx context.Context, launch command.Launch) (int, error) {
	child := *s
	child.view.Descriptors = &child
	for fd, file := range []*vfs.File{launch.Stdin, launch.Stdout, launch.Stderr} {
		if file != nil {
			child.files[fd] = file
		}
	}
	if launch.Env != nil {
		child.env = launch.Env
	}
	if launch.Dir != "" {
		if err := child.view.Chdir(launch.Dir); err != nil {
			return 0, &command.StartError{Name: launch.Args[0], Err: err}
		}
	}
	if launch.Func == nil {
		found, ok := s.box.Commands.Lookup(launch.Args[0])
		if !ok {
			return 0, &command.StartError{Name: launch.Args[0], Err: vfs.ENOENT}
		}
		launch.Func = found.Run
	}
	status, err := command.Invoke(ctx, launch.Func, launch.Args, &child, &child.view, s.budget.Meter(ctx))
	if signal, ok := errors.AsType[command.Signal](err); ok {
		return 128 + int(signal), nil
	}
	return status, err
}
