// Package replay checks cases against a native command and, where the machine
// has the same version, against the real program too.
package replay

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmdtest"
)

// Case is one run of a program.
type Case struct {
	Args   []string
	Stdin  string
	Want   string
	Status int
	Files  map[string]string // what these must hold afterwards
	// Differs is why the real program does otherwise, if it does.
	Differs string
}

// Suite is a program and the files that each of its cases starts with.
type Suite struct {
	Commands command.Set
	Program  string
	Version  string // how the real program's --version must start
	Files    map[string]string
}

// Run checks every case.
func (s Suite) Run(t *testing.T, cases []Case) {
	t.Helper()
	version, _ := exec.CommandContext(t.Context(), s.Program, "--version").Output()
	for _, c := range cases {
		box := cmdtest.New(t, s.Commands, s.Files)
		result := box.Run(c.Stdin, append([]string{s.Program}, c.Args...)...)
		if result.Err != nil {
			t.Errorf("%q: %v", c.Args, result.Err)
		}
		c.check(t, "whelk", result, box.View.ReadFile)
		if c.Differs == "" && strings.HasPrefix(string(version), s.Version) {
			s.runReal(t, c)
		}
	}
}

func (s Suite) runReal(t *testing.T, c Case) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range s.Files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var stdout, stderr strings.Builder
	program := exec.CommandContext(t.Context(), s.Program, c.Args...)
	program.Dir, program.Stdout, program.Stderr = dir, &stdout, &stderr
	program.Env = []string{"LC_ALL=C.UTF-8", "TZ=UTC", "PATH=" + os.Getenv("PATH"), "HOME=" + dir}
	if c.Stdin != "" {
		program.Stdin = strings.NewReader(c.Stdin)
	}
	_ = program.Run() // the status is checked below
	result := cmdtest.Result{Stdout: stdout.String(), Stderr: stderr.String(), Status: program.ProcessState.ExitCode()}
	c.check(t, "the real "+s.Program, result, func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, name)) })
}

func (c Case) check(t *testing.T, who string, got cmdtest.Result, read func(string) ([]byte, error)) {
	t.Helper()
	if got.Stdout != c.Want || got.Status != c.Status {
		t.Errorf("%q: %s gave %.300q and status %d, want %.300q and %d\n%s", c.Args, who, got.Stdout, got.Status, c.Want, c.Status, got.Stderr)
	}
	for name, want := range c.Files {
		if content, err := read(name); string(content) != want || err != nil {
			t.Errorf("%q: %s left %q in %s (%v), want %q", c.Args, who, content, name, err, want)
		}
	}
}
