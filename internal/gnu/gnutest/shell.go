package gnutest

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
)

// Must returns value, and panics if err is not nil.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// NewShell returns a shell that is closed when the test ends.
func NewShell(t testing.TB, options ...bash.Option) *bash.Shell {
	shell := Must(bash.New(options...))
	t.Cleanup(func() { _ = shell.Close() })
	return shell
}

// Expect runs a script, and looks for each of texts in its two streams followed
// by "[STATUS]". A text that starts with "!" must be absent.
func Expect(t *testing.T, shell *bash.Shell, script string, texts ...string) *bash.Result {
	t.Helper()
	result := Must(shell.Exec(t.Context(), "{ "+script+"\n} 2>&1"))
	got := fmt.Sprintf("%s[%d]", result.Stdout, result.Status)
	for _, text := range texts {
		if absent, negated := strings.CutPrefix(text, "!"); strings.Contains(got, absent) == negated {
			t.Errorf("%s\nwant %q in:\n%s", script, text, got)
		}
	}
	return result
}

// ExpectStatus runs a script, and looks for text in its standard output followed by its standard error.
func ExpectStatus(t *testing.T, shell *bash.Shell, script string, status int, text string) *bash.Result {
	t.Helper()
	result := Must(shell.Exec(t.Context(), script))
	if result.Status != status || !strings.Contains(result.Stdout+result.Stderr, text) {
		t.Errorf("%s\nwant %d and %q, got %+v", script, status, text, result)
	}
	return result
}

// AwaitGoroutines fails the test unless their number soon comes down to most.
func AwaitGoroutines(t *testing.T, most int) {
	t.Helper()
	for tries := 0; runtime.NumGoroutine() > most; tries++ {
		if time.Sleep(10 * time.Millisecond); tries == 1000 {
			t.Fatalf("%d goroutines are left", runtime.NumGoroutine()-most)
		}
	}
}
