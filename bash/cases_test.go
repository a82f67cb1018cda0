package bash_test

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/wasmutils"
)

var record = flag.Bool("record", false, "rewrite the expected output of testdata/cases from the real bash")

// A file of cases repeats: "====", a script, "---- STATUS", then its stdout and stderr together.
const (
	caseMark   = "====\n"
	statusMark = "\n---- "
)

type shellCase struct{ script, want string }

func loadCases(t testing.TB) map[string][]shellCase {
	t.Helper()
	files, err := filepath.Glob("testdata/cases/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	all := map[string][]shellCase{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range strings.Split("\n"+string(data), "\n"+caseMark)[1:] {
			script, want, _ := strings.Cut(text, statusMark)
			all[file] = append(all[file], shellCase{script, want})
		}
	}
	return all
}

func outcome(status int, output, dir string) string {
	return fmt.Sprintf("%d\n%s", status, strings.ReplaceAll(output, dir, "/DIR"))
}

func newShell(t testing.TB, options ...bash.Option) *bash.Shell {
	t.Helper()
	sh, err := bash.New(options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := sh.Close(); err != nil {
			t.Error(err)
		}
	})
	return sh
}

func runHere(t testing.TB, script string) string {
	t.Helper()
	const dir = "/home/user/case"
	sh := newShell(t, bash.WithDir(dir), bash.WithEnv("LC_ALL=C.UTF-8", "TZ=UTC", "PATH=/usr/bin:/bin"), bash.WithExtension(wasmutils.New()))
	var output bytes.Buffer
	result, err := sh.Exec(t.Context(), script, bash.Stdout(&output), bash.Stderr(&output))
	if err != nil {
		t.Errorf("%q: %v", script, err)
	}
	return outcome(result.Status, output.String(), dir)
}

var hasRealBash = sync.OnceValue(func() bool {
	version, err := exec.Command("bash", "-c", "echo $BASH_VERSION $OSTYPE").Output()
	return err == nil && bytes.HasPrefix(version, []byte("5.2.15(")) && bytes.Contains(version, []byte("linux-gnu"))
})

func runReal(t testing.TB, script string) string {
	t.Helper()
	if !hasRealBash() {
		t.Skip("needs GNU bash 5.2.15 on Linux")
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-c", script)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"LC_ALL=C.UTF-8", "TZ=UTC", "PATH=/usr/bin:/bin", "HOME=/home/user"}
	output, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	return outcome(cmd.ProcessState.ExitCode(), string(output), cmd.Dir)
}

func checkCases(t *testing.T, run func(testing.TB, string) string) {
	for file, cases := range loadCases(t) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			for _, c := range cases {
				if got := run(t, c.script); got != c.want {
					t.Errorf("script:\n%s\ngot status %s\nwant status %s", c.script, got, c.want)
				}
			}
		})
	}
}

func TestCases(t *testing.T) { checkCases(t, runHere) }

func TestCasesInRealBash(t *testing.T) {
	if !*record {
		checkCases(t, runReal)
		return
	}
	for file, cases := range loadCases(t) {
		var texts []string
		for _, c := range cases {
			texts = append(texts, caseMark+c.script+statusMark+runReal(t, c.script))
		}
		if err := os.WriteFile(file, []byte(strings.Join(texts, "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
