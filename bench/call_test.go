package bench

import (
	"os/exec"
	"testing"

	"github.com/whelk-sh/whelk/bash"
)

const smallPipeline = `printf 'b\na\nb\n' | sort | uniq -c | head -n 1`

func mustExec(b *testing.B, sh *bash.Shell, script, want string) {
	result, err := sh.Exec(b.Context(), script)
	if err != nil || result.Stdout != want {
		b.Fatalf("got %q, %v; want %q", result.Stdout, err, want)
	}
}

func mustNew(b *testing.B, options ...bash.Option) *bash.Shell {
	sh, err := bash.New(options...)
	if err != nil {
		b.Fatal(err)
	}
	return sh
}

func realBash(script, want string) func(*testing.B) {
	return func(b *testing.B) {
		if _, err := exec.LookPath("bash"); err != nil {
			b.Skip("needs bash")
		}
		for b.Loop() {
			if got, err := exec.Command("bash", "-c", script).Output(); err != nil || string(got) != want {
				b.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
	}
}

// BenchmarkFreshShell makes a shell, runs one command and closes it.
func BenchmarkFreshShell(b *testing.B) {
	b.Run("whelk", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			sh := mustNew(b)
			mustExec(b, sh, "echo hi", "hi\n")
			if err := sh.Close(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("bash", realBash("echo hi", "hi\n"))
}

// BenchmarkWarmPipeline runs four commands on a shell that exists.
func BenchmarkWarmPipeline(b *testing.B) {
	const want = "      1 a\n"
	b.Run("whelk", func(b *testing.B) {
		b.ReportAllocs()
		sh := mustNew(b)
		for b.Loop() {
			mustExec(b, sh, smallPipeline, want)
		}
	})
	b.Run("bash", realBash(smallPipeline, want))
}
