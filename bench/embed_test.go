package bench

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/store"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

const forkedFiles = 10_000

func forkedName(i int) string { return fmt.Sprintf("d%d/f%d", i/100, i%100) }

// fullShell has 10,000 files, of 100 MB in all.
func fullShell(b *testing.B) *bash.Shell {
	sh := mustNew(b)
	for i := range forkedFiles {
		check(sh.WriteFile(b.Context(), forkedName(i), fmt.Appendf(nil, "%10000d", i)))
	}
	return sh
}

// BenchmarkFork reports how many times faster a fork is than a copy of the files from
// memory to memory: the first fork of files that are all new, and one after a file has changed.
func BenchmarkFork(b *testing.B) {
	const forks = 100
	var copying, first, next time.Duration
	timed := func(total *time.Duration, do func() *bash.Shell) {
		start := time.Now()
		sh := do()
		*total += time.Since(start)
		check(sh.Close())
	}
	for b.Loop() {
		sh := fullShell(b)
		fork := func() *bash.Shell { return must(sh.Fork(b.Context())) }
		timed(&copying, func() *bash.Shell {
			twin := mustNew(b)
			for i := range forkedFiles {
				check(twin.WriteFile(b.Context(), forkedName(i), must(sh.ReadFile(b.Context(), forkedName(i)))))
			}
			return twin
		})
		timed(&first, fork)
		for i := range forks {
			check(sh.WriteFile(b.Context(), forkedName(i*97), nil))
			timed(&next, fork)
		}
		check(sh.Close())
	}
	b.ReportMetric(milliseconds(copying)/float64(b.N), "copy-ms")
	b.ReportMetric(float64(copying)/float64(first), "copy/first-fork")
	b.ReportMetric(float64(copying)/float64(next)*forks, "copy/next-fork")
}

func BenchmarkSnapshot(b *testing.B) {
	sh, kept := fullShell(b), store.NewMemory()
	id := must(sh.Commit(b.Context(), kept))
	b.Run("first commit", func(b *testing.B) {
		for b.Loop() {
			must(sh.Commit(b.Context(), store.NewMemory()))
		}
	})
	b.Run("commit after a change", func(b *testing.B) {
		must(sh.Commit(b.Context(), kept))
		for b.Loop() {
			must(sh.Exec(b.Context(), `echo $((n++)) >d7/f7`))
			must(sh.Commit(b.Context(), kept))
		}
	})
	b.Run("checkout", func(b *testing.B) {
		for b.Loop() {
			check(must(bash.Checkout(b.Context(), kept, id)).Close())
		}
	})
}

// BenchmarkHooks reports the time of a loop of builtins as a multiple of that in a plain shell. The two take turns.
func BenchmarkHooks(b *testing.B) {
	ignore := func(context.Context, bash.Event) {}
	for _, c := range []struct {
		name   string
		option bash.Option
	}{
		{"trace off", bash.WithTrace(bash.TraceOff, ignore)},
		{"no command hook", bash.WithHooks(bash.Hooks{AfterScript: func(context.Context, *bash.Result, error) {}})},
		{"command hook", bash.WithHooks(bash.Hooks{BeforeCommand: func(context.Context, *bash.Command) error { return nil }})},
		{"trace redacted", bash.WithTrace(bash.TraceRedacted, ignore)},
	} {
		b.Run(c.name, func(b *testing.B) {
			shells, best := [...]*bash.Shell{mustNew(b), mustNew(b, c.option)}, [...]time.Duration{time.Hour, time.Hour}
			for b.Loop() {
				for i, sh := range shells {
					best[i] = min(best[i], must(sh.Exec(b.Context(), `for ((i = 0; i < 2000; i++)); do test $i; done`)).Time)
				}
			}
			b.ReportMetric(float64(best[1])/float64(best[0]), "x-plain")
		})
	}
}
