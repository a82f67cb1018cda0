// Package gnutest tests commands against transcripts of the GNU tools.
package gnutest

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmdtest"
)

const transcriptFile = "testdata/gnu.txt"

var record = flag.Bool("record", false, "rewrite "+transcriptFile+" from the host's bash and GNU tools; not as root")

// Replay runs each line of testdata/gnu.txt that starts with "$ " in a new shell.
// The lines after it are what the GNU tools print, on both streams together.
func Replay(t *testing.T) { Rig{}.Replay(t) }

// Rig is what the scripts of a transcript need beyond a plain shell.
type Rig struct {
	Env     []string // for the host's bash too
	Options []bash.Option
}

// Replay is the package's [Replay] on this rig.
func (r Rig) Replay(t *testing.T) {
	data, err := os.ReadFile(transcriptFile)
	if err != nil {
		t.Fatal(err)
	}
	var recorded strings.Builder
	for _, entry := range strings.Split("\n"+strings.TrimSuffix(string(data), "\n"), "\n$ ")[1:] {
		script, want, _ := strings.Cut(entry+"\n", "\n")
		if *record {
			recorded.WriteString("$ " + script + "\n" + r.runOnHost(t, script))
		} else if got := r.run(t, script); got != want {
			t.Errorf("$ %s\n%s", script, difference(got, want))
		}
	}
	if *record {
		if err := os.WriteFile(transcriptFile, []byte(recorded.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func transcript(output string, status int) string {
	if output != "" && !strings.HasSuffix(output, "\n") {
		output += "[no newline]\n"
	}
	if status != 0 {
		output += fmt.Sprintf("[status %d]\n", status)
	}
	return output
}

func (r Rig) run(t *testing.T, script string) string {
	shell := Must(bash.New(append(r.Options, bash.WithEnv(r.Env...))...))
	defer func() { _ = shell.Close() }()
	result, err := shell.Exec(t.Context(), "exec 2>&1; "+script)
	if err != nil {
		t.Fatalf("$ %s\n%v", script, err)
	}
	return transcript(result.Stdout, result.Status)
}

func (r Rig) runOnHost(t *testing.T, script string) string {
	host := exec.CommandContext(t.Context(), "bash", "-c", "exec 2>&1; umask 022; "+script)
	host.Dir, host.Env = t.TempDir(), append([]string{"PATH=/usr/bin:/bin", "LC_ALL=C.UTF-8", "TZ=UTC"}, r.Env...)
	output, err := host.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return transcript(string(output), host.ProcessState.ExitCode())
}

// difference drops the lines that both start and end with.
func difference(got, want string) string {
	a, b := strings.SplitAfter(got, "\n"), strings.SplitAfter(want, "\n")
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return "got:\n" + strings.Join(a, "") + "want:\n" + strings.Join(b, "")
}

// Fuzz runs commands on command lines like seeds, whose words are parted by spaces. Whatever
// the arguments and the input, a command must not panic, outlast its limits or leave memory charged.
func Fuzz(f *testing.F, commands command.List, seeds ...string) {
	const input = "b 2\ta:c\n\na 10\n\xff'x\\"
	for _, seed := range seeds {
		f.Add(seed, input)
	}
	f.Fuzz(func(t *testing.T, line, stdin string) {
		box := cmdtest.New(t, commands, map[string]string{"f": input, "d/e/g": "", "empty/": ""})
		box.Limits.Work, box.Limits.Memory, box.Timeout = 5e6, 8<<20, 50*time.Millisecond
		if result := box.Run(stdin, strings.Split(line, " ")...); strings.Contains(fmt.Sprint(result.Unsupported), "internal error") {
			t.Errorf("%q: %s", line, result.Stderr)
		}
	})
}
