package bench

import (
	"cmp"
	"context"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/guests"
	"github.com/whelk-sh/whelk/internal/cmds"
	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/internal/wasmrun"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/wasmutils"
)

const (
	smallLines = 3
	bulkLines  = 100_000
)

func TestEveryGuestHasAJob(t *testing.T) {
	var names []string
	for _, job := range guestJobs {
		names = append(names, job.name())
	}
	if !slices.Equal(names, guests.Names()) {
		t.Errorf("jobs for %q, want %q", names, guests.Names())
	}
}

// BenchmarkGuestCall sets guest, native and GNU side by side on a tiny input.
func BenchmarkGuestCall(b *testing.B) { compareGuests(b, smallLines, nativeSide, gnuSide) }

// BenchmarkGuestBulk does so on some megabytes.
func BenchmarkGuestBulk(b *testing.B) { compareGuests(b, bulkLines, nativeSide, gnuSide) }

// BenchmarkGuestFuel compares the guest with the result of "make -C guests unmetered".
func BenchmarkGuestFuel(b *testing.B) {
	archive, err := os.ReadFile("../guests/build/unmetered.wasm.zst")
	if err != nil {
		b.Skip(err)
	}
	compareGuests(b, bulkLines, guestSide{"unmetered", func(b *testing.B, w guestWork) func() time.Duration {
		wasm, err := guests.Archive(archive).Module(w.args[0])
		guestMust(b, err)
		program, err := wasmrun.Engine{}.Compile(w.args[0], wasm)
		guestMust(b, err)
		limits := &wasmrun.Limits{Time: time.Minute, Memory: 64 << 20, Output: math.MaxInt64}
		return w.inBox(b, func(ctx context.Context, c *command.Call) error { return program.Run(ctx, c, limits) })
	}})
}

// guestSide readies one way to do some work, and returns what times a run of it, or nil.
type guestSide struct {
	name  string
	ready func(*testing.B, guestWork) func() time.Duration
}

var (
	nativeSide = guestSide{"native", func(b *testing.B, w guestWork) func() time.Duration {
		found, ok := cmds.Native{}.Lookup(w.args[0])
		if !ok {
			return nil
		}
		return w.inBox(b, found.Run)
	}}
	gnuSide = guestSide{"gnu", func(b *testing.B, w guestWork) func() time.Duration { return w.onHost(b) }}
)

// compareGuests runs the sides in turn, so that noise meets them all, and reports the best
// time of each. The guest's speed is given as a multiple of each other side's.
func compareGuests(b *testing.B, lines int, others ...guestSide) {
	speeds := map[string][]float64{}
	for _, job := range guestJobs {
		if lines == bulkLines && job.input == "" {
			continue
		}
		b.Run(job.name(), func(b *testing.B) {
			w := newGuestWork(job, lines)
			guest, _ := wasmutils.New().Bind().Lookup(job.name())
			runs := map[string]func() time.Duration{"guest": w.inBox(b, guest.Run)}
			for _, side := range others {
				if run := side.ready(b, w); run != nil {
					runs[side.name] = run
				}
			}
			best := bestTimes(b, runs)
			b.ReportMetric(0, "ns/op")
			for name, took := range best {
				if lines == bulkLines {
					b.ReportMetric(float64(len(w.input))/1e6/took.Seconds(), name+"-MB/s")
				} else {
					b.ReportMetric(took.Seconds()*1e6, name+"-µs")
				}
				if name != "guest" {
					speed := float64(took) / float64(best["guest"])
					b.ReportMetric(speed, "x-"+name)
					speeds[name] = append(speeds[name], speed)
				}
			}
		})
	}
	b.Run("geomean", func(b *testing.B) {
		b.ReportMetric(0, "ns/op")
		for name, all := range speeds {
			mean := 1.0
			for _, speed := range all {
				mean *= math.Pow(speed, 1/float64(len(all)))
			}
			b.ReportMetric(mean, "x-"+name)
		}
	})
}

func bestTimes(b *testing.B, runs map[string]func() time.Duration) map[string]time.Duration {
	best := map[string]time.Duration{}
	for name, run := range runs {
		best[name] = run()
	}
	for b.Loop() {
		for name, run := range runs {
			best[name] = min(best[name], run())
		}
	}
	return best
}

type guestWork struct {
	args           []string
	input, prepare string
}

func newGuestWork(job guestJob, lines int) guestWork {
	text := job.command
	if lines == bulkLines {
		text = cmp.Or(job.bulk, text)
	}
	return guestWork{strings.Fields(text), guestInput(job.input, lines), job.prepare}
}

func guestMust(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (w guestWork) checkStatus(b *testing.B, status int, detail any) {
	if (status != 0) != (w.args[0] == "false") {
		b.Fatalf("%q: status %d: %v", w.args, status, detail)
	}
}

func (w guestWork) inBox(b *testing.B, run command.Func) func() time.Duration {
	var took time.Duration
	timed := func(ctx context.Context, c *command.Call) error {
		stdin, err := c.FS.Open("IN")
		guestMust(b, err)
		defer func() { _ = stdin.Close() }()
		null, err := c.FS.OpenFile("/dev/null", vfs.WriteOnly, 0)
		guestMust(b, err)
		defer func() { _ = null.Close() }()
		start := time.Now()
		status, err := c.Run(ctx, command.Launch{Args: w.args, Func: run, Stdin: stdin, Stdout: null})
		took = time.Since(start)
		return cmp.Or(err, error(command.Exit(status)))
	}
	box := cmdtest.New(b, command.List{{Name: "timed", Run: timed}}, map[string]string{"IN": w.input})
	return func() time.Duration {
		_ = box.View.Unlink("new")
		if strings.HasSuffix(w.prepare, "/") {
			guestMust(b, box.View.MkdirAll(w.prepare, 0o777))
		} else if w.prepare != "" {
			guestMust(b, box.View.WriteFile(w.prepare, []byte(w.input), 0o666))
		}
		result := box.Run("", "timed")
		w.checkStatus(b, result.Status, result)
		return took
	}
}

func (w guestWork) onHost(b *testing.B) func() time.Duration {
	if version, _ := exec.Command("nl", "--version").Output(); !strings.Contains(string(version), "GNU") {
		return nil
	}
	program, err := exec.LookPath(w.args[0])
	guestMust(b, err)
	dir := b.TempDir()
	guestMust(b, os.WriteFile(filepath.Join(dir, "IN"), []byte(w.input), 0o600))
	return func() time.Duration {
		_ = os.Remove(filepath.Join(dir, "new"))
		if strings.HasSuffix(w.prepare, "/") {
			guestMust(b, os.MkdirAll(filepath.Join(dir, w.prepare), 0o700))
		} else if w.prepare != "" {
			guestMust(b, os.WriteFile(filepath.Join(dir, w.prepare), []byte(w.input), 0o600))
		}
		stdin, err := os.Open(filepath.Join(dir, "IN"))
		guestMust(b, err)
		defer func() { _ = stdin.Close() }()
		process := exec.Command(program, w.args[1:]...)
		process.Dir, process.Stdin, process.Env = dir, stdin, []string{"LANG=C.UTF-8"}
		start := time.Now()
		err = process.Run()
		took := time.Since(start)
		w.checkStatus(b, process.ProcessState.ExitCode(), err)
		return took
	}
}
