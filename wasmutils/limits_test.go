package wasmutils_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/internal/cmdtest"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/wasmutils"
)

// busy is a call that computes without end and prints nothing.
var busy = []string{"sum", "/dev/zero"}

// withOwn is the guest's commands and some of a test's.
type withOwn struct {
	command.Set
	own command.List
}

func (s *withOwn) Lookup(name string) (command.Command, bool) {
	if found, ok := s.own.Lookup(name); ok {
		return found, true
	}
	return s.Set.Lookup(name)
}

func newBox(t *testing.T, files map[string]string, options ...wasmutils.Option) *cmdtest.Box {
	t.Helper()
	return cmdtest.New(t, &withOwn{Set: wasmutils.New(options...).Bind()}, files)
}

func define(box *cmdtest.Box, name string, run command.Func) {
	set := box.Commands.(*withOwn)
	set.own = append(set.own, command.Command{Name: name, Run: run})
}

func warm(t *testing.T, names ...string) {
	t.Helper()
	must(t, wasmutils.New().WarmUp(t.Context(), names...))
}

// pipeline runs stages joined by pipes, with the last one's status.
func pipeline(box *cmdtest.Box, stages ...[]string) cmdtest.Result {
	define(box, "pipeline", func(ctx context.Context, c *command.Call) error {
		var running sync.WaitGroup
		defer running.Wait()
		var stdin *vfs.File
		for _, args := range stages[:len(stages)-1] {
			reader, writer := vfs.Pipe(ctx)
			launch := command.Launch{Args: args, Stdin: stdin, Stdout: writer}
			running.Go(func() {
				_, _ = c.Shell.Run(ctx, launch)
				_ = writer.Close()
				if launch.Stdin != nil {
					_ = launch.Stdin.Close()
				}
			})
			stdin = reader
		}
		defer func() { _ = stdin.Close() }()
		status, _ := c.Shell.Run(ctx, command.Launch{Args: stages[len(stages)-1], Stdin: stdin})
		return command.Exit(status)
	})
	return box.Run("", "pipeline")
}

func expectLimit(t *testing.T, got cmdtest.Result, status int, limit, message string) {
	t.Helper()
	if got.Status != status || got.Err != nil || len(got.Limits) != 1 || got.Limits[0].Limit != limit || !strings.Contains(got.Stderr, message) {
		t.Errorf("got status %d, %v, %v, %q; want %d, the limit %q and %q", got.Status, got.Err, got.Limits, got.Stderr, status, limit, message)
	}
}

func expectEnded(t *testing.T, got cmdtest.Result, limit string) {
	t.Helper()
	if tripped, ok := errors.AsType[*command.LimitError](got.Err); !ok || tripped.Limit != limit || len(got.Limits) != 0 {
		t.Errorf("got %+v, want the shell's %s limit", got, limit)
	}
}

func TestTimeLimit(t *testing.T) {
	box := newBox(t, nil, wasmutils.WithTimeout(30*time.Millisecond))
	for _, args := range [][]string{busy, {"sleep", "60"}} {
		expectLimit(t, box.Run("", args...), 124, "guest time", args[0]+": execution timed out")
	}
}

func TestShellDeadlineWins(t *testing.T) {
	warm(t, "sum", "sleep")
	box := newBox(t, nil)
	box.Timeout = 30 * time.Millisecond
	expectEnded(t, box.Run("", busy...), "time")
	expectEnded(t, box.Run("", "sleep", "5"), "time")
}

func TestWaitingAndCompilingAreNotTimed(t *testing.T) {
	box := newBox(t, nil, wasmutils.WithTimeout(100*time.Millisecond))
	define(box, "slow", func(_ context.Context, c *command.Call) error {
		warm(t, "cksum")
		time.Sleep(250 * time.Millisecond)
		c.Stdout.Print(strings.Repeat("a", 1<<20))
		return nil
	})
	if got := pipeline(box, []string{"slow"}, []string{"cksum"}); got.Status != 0 || !strings.HasSuffix(got.Stdout, " 1048576\n") {
		t.Errorf("got %+v", got)
	}
}

func TestMemoryLimit(t *testing.T) {
	files := map[string]string{"big": strings.Repeat("line\n", 1<<20)}
	expectLimit(t, newBox(t, files, wasmutils.WithMemory(4<<20)).Run("", "tac", "big"), 1, "guest memory", "of 4 MiB")
	expectLimit(t, newBox(t, nil, wasmutils.WithMemory(1)).Run("", "nl"), 134, "guest memory", "wasmutils.WithMemory")
	expectLimit(t, newBox(t, nil).Run("", "nl", "/dev/zero"), 134, "guest memory", "of 64 MiB")
	box := newBox(t, files)
	box.Limits.Memory = 4 << 20
	expectLimit(t, box.Run("", "tac", "big"), 1, "memory", "Limits.Memory")
}

func TestCallDepthIsBounded(t *testing.T) {
	got := newBox(t, nil).Run("", strings.Fields("test "+strings.Repeat("( ", 8000)+"a"+strings.Repeat(" )", 8000))...)
	if got.Status != 134 || got.Err != nil || !strings.HasPrefix(got.Stderr, "test: fatal error: ") {
		t.Errorf("got %+v", got)
	}
}

func TestOutputLimit(t *testing.T) {
	got := newBox(t, nil, wasmutils.WithOutput(5)).Run("", "yes")
	expectLimit(t, got, 1, "guest output", "wasmutils.WithOutput")
	if got.Stdout != "y\ny\ny" || !strings.HasSuffix(got.Stderr, "\nyes: output truncated at 5 bytes\n") {
		t.Errorf("got %+v", got)
	}
	expectLimit(t, newBox(t, nil, wasmutils.WithOutput(5)).Run("", "nl", "missing"), 1, "guest output", "truncated")
	expectLimit(t, newBox(t, nil).Run("", "yes"), 1, "guest output", "truncated at 16777216 bytes")
}

func TestOnlyASetOutputLimitCountsPipes(t *testing.T) {
	for want, options := range map[int64][]wasmutils.Option{20 << 20: nil, 1000: {wasmutils.WithOutput(1000)}} {
		box, count := newBox(t, nil, options...), int64(0)
		define(box, "count", func(_ context.Context, c *command.Call) (err error) {
			count, err = io.Copy(io.Discard, c.Stdin)
			return err
		})
		if pipeline(box, strings.Fields("dd if=/dev/zero bs=1M count=20 status=none"), []string{"count"}); count != want {
			t.Errorf("%d bytes came through, want %d", count, want)
		}
	}
}

// hog runs a guest that keeps its turn, until the function returned is called.
func hog(ctx context.Context, c *command.Call) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { _, _ = c.Shell.Run(ctx, command.Launch{Args: []string{"sleep", "60"}}) })
	return func() { cancel(); running.Wait() }
}

func TestConcurrencyLimit(t *testing.T) {
	warm(t, "sleep")
	const nap = 40 * time.Millisecond
	box := newBox(t, nil, wasmutils.WithConcurrency(1))
	define(box, "three", func(ctx context.Context, c *command.Call) error {
		var running sync.WaitGroup
		for range 3 {
			running.Go(func() { _, _ = c.Shell.Run(ctx, command.Launch{Args: []string{"sleep", "0.04"}}) })
		}
		running.Wait()
		return nil
	})
	start := time.Now()
	if got := box.Run("", "three"); got.Stderr != "" || time.Since(start) < 3*nap {
		t.Errorf("three naps took %v: %+v", time.Since(start), got)
	}
}

func TestPoolIsSharedAndWaitingTimesOut(t *testing.T) {
	warm(t, "sleep")
	pool := wasmutils.NewPool(1)
	holder := newBox(t, nil, wasmutils.WithPool(pool))
	waiter := newBox(t, nil, wasmutils.WithPool(pool), wasmutils.WithTimeout(50*time.Millisecond))
	define(holder, "hold", func(ctx context.Context, c *command.Call) error {
		defer hog(ctx, c)()
		got := waiter.Run("", "sleep", "0")
		for got.Status == 0 && ctx.Err() == nil { // until the hog has started
			got = waiter.Run("", "sleep", "0")
		}
		expectLimit(t, got, 124, "guest concurrency", "wasmutils.NewPool")
		return nil
	})
	holder.Run("", "hold")
	expect(t, waiter, "", "", "sleep", "0")
}

func TestLongPipelineNeedsOneTurn(t *testing.T) {
	stages := [][]string{{"yes"}}
	for range 12 {
		stages = append(stages, []string{"expand"})
	}
	got := pipeline(newBox(t, nil, wasmutils.WithConcurrency(1)), append(stages, strings.Fields("dd bs=2 count=2 status=none"))...)
	if got.Stdout != "y\ny\n" || got.Stderr != "" || got.Err != nil {
		t.Errorf("got %+v", got)
	}
}

func TestFilterGoesThroughTheDispatcherAndGetsATurn(t *testing.T) {
	box := newBox(t, nil, wasmutils.WithConcurrency(1))
	define(box, "sh", func(ctx context.Context, c *command.Call) error {
		status, _ := c.Run(ctx, command.Launch{Args: []string{c.Args[1], "-w1", "-s", c.Getenv("FILE")}})
		return command.Exit(status)
	})
	expect(t, box, "a\nb\n", "1xaaa\n1xabb\n", "split", "-l1", "--filter=nl")
	define(box, "sh", func(_ context.Context, c *command.Call) error {
		if c.Args[1] == "sleep" {
			return command.Exit(1)
		}
		if c.Getenv("FILE") == "xaa" {
			time.Sleep(20 * time.Millisecond) // the next filter must wait
		}
		c.Stdout.Print(c.Getenv("FILE"))
		return nil
	})
	expect(t, box, "a\nb\n", "xaaxab", "split", "-l1", "--filter=name")
	expect(t, box, "a\nb\n", "xaaxab", "split", "-n2", "--filter=name")
	if got := box.Run("a\n", "split", "--filter=sleep"); got.Status != 1 || !strings.Contains(got.Stderr, "with FILE=xaa, exit 1 from command: sleep") {
		t.Errorf("got %+v", got)
	}
}

func TestWorkIsChargedAndRepeats(t *testing.T) {
	box := newBox(t, map[string]string{"small": "a\n", "big": strings.Repeat("a\n", 50_000)})
	small, big := box.Run("", "nl", "small").Work, box.Run("", "nl", "big").Work
	if again := box.Run("", "nl", "big").Work; small == 0 || big < small+500_000 || again != big {
		t.Errorf("work: %d for a line, then %d and %d for many", small, big, again)
	}
	box.Limits.Work = 5_000_000
	expectEnded(t, box.Run("", busy...), "work")
}

func TestQuotasAndPermissionsAreErrnos(t *testing.T) {
	box := newBox(t, nil)
	box.View = vfs.New(vfs.Config{MaxBytes: 1 << 20}).View(t.Context())
	for command, message := range map[string]string{
		"dd if=/dev/zero of=full bs=64k":         "No space left on device",
		"dd if=/dev/zero of=far bs=1 seek=1000T": "File too large",
		"dd of=" + strings.Repeat("n", 300):      "File name too long",
		"dd of=/usr/new":                         "Permission denied",
	} {
		_ = box.View.Unlink("far")
		if got := box.Run("", strings.Fields(command)...); got.Status != 1 || !strings.Contains(got.Stderr, message) {
			t.Errorf("%s: got %+v", command, got)
		}
	}
}

func TestBadOptionsFailEveryCall(t *testing.T) {
	for name, option := range map[string]wasmutils.Option{
		"WithMemory": wasmutils.WithMemory(wasmutils.MaxMemory + 1), "WithTimeout": wasmutils.WithTimeout(0),
		"WithOutput": wasmutils.WithOutput(-1), "WithConcurrency": wasmutils.WithConcurrency(0), "WithPool": wasmutils.WithPool(nil),
	} {
		if got := newBox(t, nil, option).Run("", "nl"); got.Status != 1 || !strings.Contains(got.Stderr, name) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
