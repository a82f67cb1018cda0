package bench

import (
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// BenchmarkProcess runs the program and its GNU counterpart in turn, and reports the ratio of their median times.
func BenchmarkProcess(b *testing.B) {
	whelk := filepath.Join(b.TempDir(), "whelk")
	if out, err := exec.Command("go", "build", "-o", whelk, "../cmd/whelk").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	env := []string{"LC_ALL=C.UTF-8", "XDG_CACHE_HOME=" + b.TempDir()}
	for name, pair := range map[string][2][]string{
		"true":           {{whelk, "-c", "true"}, {"bash", "-c", "true"}},
		"guest":          {{whelk, "--workspace", ".", "-c", "coreutils nl spins.txt"}, {"nl", "spins.txt"}},
		"guest-no-cache": {{whelk, "--workspace", ".", "--no-cache", "-c", "coreutils nl spins.txt"}, {"nl", "spins.txt"}},
	} {
		b.Run(name, func(b *testing.B) {
			var times [2][]time.Duration
			for b.Loop() {
				for side, args := range pair {
					process, start := exec.Command(args[0], args[1:]...), time.Now()
					if process.Env = env; process.Run() != nil {
						b.Skipf("%s failed", args[0])
					}
					times[side] = append(times[side], time.Since(start))
				}
			}
			median := func(side int) float64 { return slices.Sorted(slices.Values(times[side]))[b.N/2].Seconds() }
			b.ReportMetric(1e3*median(0), "whelk-ms")
			b.ReportMetric(median(0)/median(1), "times-as-long")
		})
	}
}
