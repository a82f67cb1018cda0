package bench

import (
	"context"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/wasmutils"
)

// scriptsIn reads a file of scripts, one a line, with comments.
func scriptsIn(b *testing.B, name string) (scripts []string) {
	data, err := os.ReadFile(name)
	if err != nil {
		b.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if line[0] != '#' {
			scripts = append(scripts, strings.TrimSpace(line))
		}
	}
	return scripts
}

const hoardPrelude = `printf -v big %65536s; big=${big// /b}; `

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc + stats.StackInuse)
}

// BenchmarkHeldHeap reports the most heap that any script of hoards.txt keeps alive,
// as a multiple of its limits. The script's "weigh" measures it.
func BenchmarkHeldHeap(b *testing.B) {
	const memory, files = 16 << 20, 1 << 20
	worst := 0.0
	for b.Loop() {
		for _, script := range scriptsIn(b, "hoards.txt") {
			before, most := liveHeap(), int64(0)
			sh := mustNew(b, bash.WithLimits(bash.Limits{Time: 3 * time.Second, Memory: memory, FileBytes: files, Files: 1000}), weigher(&most))
			_, err := sh.Exec(b.Context(), hoardPrelude+script, bash.Stdout(io.Discard), bash.Stderr(io.Discard))
			factor := float64(max(most, liveHeap())-before) / (memory + files)
			if worst = max(worst, factor); testing.Verbose() {
				b.Logf("%.2f %.90s: %.20v", factor, script, err)
			}
			_ = sh.Close()
		}
	}
	b.ReportMetric(worst, "heap/limit")
}

// BenchmarkCancel reports how long calls go on once they are cancelled, under the default limits.
func BenchmarkCancel(b *testing.B) {
	guest := wasmutils.New()
	if err := guest.WarmUp(b.Context(), "od", "factor"); err != nil {
		b.Fatal(err)
	}
	var lags []time.Duration
	for b.Loop() {
		for _, script := range append(scriptsIn(b, "hoards.txt"), scriptsIn(b, "spins.txt")...) {
			for _, after := range []time.Duration{20 * time.Millisecond, 300 * time.Millisecond} {
				sh := mustNew(b, bash.WithExtension(guest), weigher(nil))
				ctx, cancel := context.WithTimeout(b.Context(), after)
				_, _ = sh.Exec(ctx, hoardPrelude+script, bash.Stdout(io.Discard), bash.Stderr(io.Discard))
				deadline, _ := ctx.Deadline()
				if lag := time.Since(deadline); lag > 0 {
					if lags = append(lags, lag); lag > 25*time.Millisecond && testing.Verbose() {
						b.Logf("%v %.90s", lag, script)
					}
				}
				cancel()
				_ = sh.Close()
				runtime.GC()
			}
		}
	}
	reportPercentiles(b, "", lags)
	b.ReportMetric(milliseconds(slices.Max(lags)), "max-ms")
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func reportPercentiles(b *testing.B, prefix string, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(milliseconds(times[len(times)/2]), prefix+"p50-ms")
	b.ReportMetric(milliseconds(times[len(times)*99/100]), prefix+"p99-ms")
}

// weigher gives a shell the command "weigh", which keeps in most the largest live heap that it sees.
// It first reads its input, so that it can weigh a command that is about to write its output.
func weigher(most *int64) bash.Option {
	return bash.WithCommand("weigh", func(_ context.Context, c *command.Call) error {
		if _, _ = c.Stdin.Read(make([]byte, 1)); most != nil {
			*most = max(*most, liveHeap())
		}
		return nil
	})
}
