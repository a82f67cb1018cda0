package bash_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/wasmutils"
)

const runawayPrelude = `printf -v big %65536s; big=${big// /b}
nest() { local blank; printf -v blank %100000s; echo "${blank// /"$1"}x${blank// /"$2"}"; }
`

func stoppedBy(err error) string {
	if limit, ok := errors.AsType[*bash.LimitError](err); ok {
		return limit.Limit
	} else if err != nil {
		return err.Error()
	}
	return "fails"
}

// contain runs a script in a shell of its own, and checks that it leaves nothing behind.
func contain(t *testing.T, script string, limits bash.Limits, options ...bash.ExecOption) (*bash.Result, error) {
	t.Helper()
	goroutines, pool := runtime.NumGoroutine(), bash.NewPool(1<<40)
	sh := newShell(t, bash.WithLimits(limits), bash.WithPool(pool), bash.WithExtension(wasmutils.New()))
	result, err := sh.Exec(t.Context(), script, options...)
	if strings.Contains(result.Stderr, "internal error") {
		t.Errorf("%.200s: %.2000s", script, result.Stderr)
	}
	if _, again := sh.Exec(t.Context(), "set +x"); again != nil && stoppedBy(again) != "memory" {
		t.Errorf("%.200s: the next call: %v", script, again)
	}
	if _ = sh.Close(); pool.Used() != 0 {
		t.Errorf("%.200s: %d bytes are still charged", script, pool.Used())
	}
	for patience := 1000; runtime.NumGoroutine() > goroutines; patience-- {
		if time.Sleep(5 * time.Millisecond); patience == 0 {
			t.Errorf("%.200s: %d goroutines are left", script, runtime.NumGoroutine()-goroutines)
			break
		}
	}
	return result, err
}

func TestRunawayScripts(t *testing.T) {
	data, err := os.ReadFile("testdata/runaway.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		want, script, isCase := strings.Cut(line, "\t")
		if !isCase {
			continue
		}
		limits := bash.Limits{Time: time.Minute, Memory: 16 << 20, FileBytes: 4 << 20, Depth: 200, Output: 1 << 20}
		if want == "time" {
			limits.Time = 60 * time.Millisecond
		}
		result, err := contain(t, runawayPrelude+script, limits)
		if got := stoppedBy(err); got != want || result.Status == 0 {
			t.Errorf("%sstopped by %q with status %d, want %q; stderr %.200q", script, got, result.Status, want, result.Stderr)
		}
	}
}

func heap() (stats runtime.MemStats) {
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

// TestRunawayScriptsFromFile runs further cases, one JSON object a line with an
// "id" and a "script", from the file that WHELK_LIMITS_CASES names.
func TestRunawayScriptsFromFile(t *testing.T) {
	file, err := os.Open(os.Getenv("WHELK_LIMITS_CASES"))
	if err != nil {
		t.Skip("WHELK_LIMITS_CASES names no file")
	}
	defer file.Close()
	before := heap().HeapAlloc
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var c struct{ ID, Script string }
		if err := json.Unmarshal(lines.Bytes(), &c); err != nil {
			t.Fatal(err)
		} else if strings.HasPrefix(c.ID, "runaway/") {
			t.Run(c.ID, func(t *testing.T) {
				_, _ = contain(t, c.Script, bash.Limits{Time: 300 * time.Millisecond, Memory: 64 << 20, FileBytes: 64 << 20}, bash.Stderr(io.Discard))
			})
		}
	}
	const compiledGuests = 64 << 20
	if after := heap().HeapAlloc; after > before+compiledGuests {
		t.Errorf("the heap grew from %d to %d bytes", before, after)
	}
}

func TestLimitsCannotBeCaught(t *testing.T) {
	sh := newShell(t, bash.WithLimits(bash.Limits{Memory: 1 << 20}))
	result, err := sh.Exec(t.Context(), `echo so far; trap 'echo trapped' EXIT ERR; (s=x; while :; do s=$s$s; done) 2>/dev/null || echo caught; echo on`)
	const message = "bash: memory limit of 1 MiB exceeded (raise it with Limits.Memory or --max-memory)\n"
	if stoppedBy(err) != "memory" || result.Stdout != "so far\n" || result.Stderr != message || result.Status != bash.StatusLimit {
		t.Errorf("got %+v, %v", result, err)
	}
	expect(t, sh, "echo $?", "137\n")
}

func TestEachLimit(t *testing.T) {
	for _, c := range []struct {
		limits bash.Limits
		calls  int // that succeed
		script string
		want   string
	}{
		{bash.Limits{Work: 1e6}, 0, "while :; do :; done", "work"},
		{bash.Limits{Commands: 10}, 0, "seq 20 | xargs -n1 true", "command"},
		{bash.Limits{LoopTurns: 10}, 0, "for i in {1..11}; do :; done", "loop"},
		{bash.Limits{Output: 10}, 0, "echo 123456; echo 123456 >&2", "output"},
		{bash.Limits{Memory: 1 << 20}, 3, "printf -v v$((n++)) %240000s", "memory"},
		{bash.Limits{TotalCalls: 2}, 2, ":", "total calls"},
		{bash.Limits{TotalWork: 25e5}, 2, "for i in {1..5000}; do :; done", "total work"},
		{bash.Limits{TotalTime: 50 * time.Millisecond}, 0, "sleep 100", "total time"},
	} {
		sh, calls := newShell(t, bash.WithLimits(c.limits)), 0
		_, err := sh.Exec(t.Context(), c.script)
		for ; err == nil && calls < 10; calls++ {
			_, err = sh.Exec(t.Context(), c.script)
		}
		if stoppedBy(err) != c.want || calls > c.calls || calls < c.calls-1 {
			t.Errorf("%s: stopped by %q after %d calls, want %q after %d", c.script, stoppedBy(err), calls, c.want, c.calls)
		}
	}
}

func TestMemoryIsGivenBack(t *testing.T) {
	pool := bash.NewPool(1 << 30)
	sh := newShell(t, bash.WithPool(pool))
	const churn = `f() { local s=$1$1 a=($1 {1..100}); declare -A m=([$1]=$1); s+=x; a[500]=$s; unset 'a[0]' 'm[$1]'; set -- "${a[@]}"; echo "$s" | cat; }
		printf -v x %5000s; y=$(f "${x// /y}" & wait); read -r z <<<"$y"; alias k="$z"; unalias k; x=1; unset y z; wait`
	expect(t, sh, churn, "")
	settled := pool.Used()
	for range 20 {
		expect(t, sh, churn, "")
	}
	if used := pool.Used(); used > settled+32<<10 {
		t.Errorf("the charge grew from %d to %d bytes", settled, used)
	}
}

func TestAFullShellCanFreeItsMemory(t *testing.T) {
	for _, fill := range []string{`a+=("")`, `a[i++]=xxxxxxxxxxxxxxxxxxxxxxxx$i`, `declare -A a; a[$((i++))]=x`} {
		sh := newShell(t, bash.WithLimits(bash.Limits{Memory: 1 << 20}))
		for range 3 {
			if _, err := sh.Exec(t.Context(), "while :; do "+fill+"; done"); stoppedBy(err) != "memory" {
				t.Errorf("%s: got %v", fill, err)
			}
		}
		expect(t, sh, `unset a; seq 3 | wc -l`, "3\n")
	}
}

func TestPoolCapsShellsTogether(t *testing.T) {
	pool := bash.NewPool(4 << 20)
	first, second := newShell(t, bash.WithPool(pool)), newShell(t, bash.WithPool(pool))
	const grow = `printf -v s %100000s; for i in {1..25}; do a[i]=$s; done`
	expect(t, first, grow, "")
	if _, err := second.Exec(t.Context(), grow); stoppedBy(err) != "shared memory" {
		t.Errorf("got %v", err)
	}
	_ = first.Close()
	expect(t, second, grow, "")
}

func TestHardenedRoundsTheClock(t *testing.T) {
	sh := newShell(t, bash.Hardened(), bash.WithClock(func() time.Time { return time.Unix(5, 987654321) }))
	expect(t, sh, `echo $EPOCHREALTIME; date +%N; touch f; stat -c %.9Y f`, "5.900000\n900000000\n5.900000000\n")
}

func TestBadLimitsAreRefused(t *testing.T) {
	for _, limits := range []bash.Limits{{Depth: 1e6}, {Depth: -1}, {Memory: -2}, {Descriptors: 2}, {Memory: 10}} {
		if _, err := bash.New(bash.WithLimits(limits)); err == nil {
			t.Errorf("%+v was accepted", limits)
		}
	}
}

// FuzzExec checks that any script ends without a fault and gives back all that it took.
func FuzzExec(f *testing.F) {
	for _, cases := range loadCases(f) {
		for _, c := range cases {
			f.Add(c.script)
		}
	}
	f.Fuzz(func(t *testing.T, script string) {
		pool := bash.NewPool(1 << 30)
		sh := newShell(t, bash.WithPool(pool), bash.WithLimits(bash.Limits{
			Time: 50 * time.Millisecond, Work: 5e6, Memory: 4 << 20, FileBytes: 1 << 20, Files: 100, Depth: 50, Output: 1 << 16, Jobs: 16,
		}))
		watchdog := time.AfterFunc(20*time.Second, func() { panic("the call did not end: " + script) })
		defer watchdog.Stop()
		result, _ := sh.Exec(context.Background(), script)
		for _, note := range result.Unsupported {
			if strings.HasPrefix(note.Feature, "internal error") {
				t.Errorf("%s: %s\n%s", note.Command, note.Feature, result.Stderr)
			}
		}
		if _ = sh.Close(); pool.Used() != 0 {
			t.Errorf("%d bytes are still charged", pool.Used())
		}
	})
}

func TestIdleShellsDropWhatACallNeeded(t *testing.T) {
	const shells, most = 50, 24 << 10
	before := heap().HeapAlloc
	for range shells {
		sh := newShell(t)
		_, _ = sh.Exec(t.Context(), `for i in {1..40}; do eval "echo $i"; : & done; wait; f() { local x; f "$@"; }; f a b c`)
	}
	if each := (int64(heap().HeapAlloc) - int64(before)) / shells; each > most {
		t.Errorf("each shell holds %d bytes", each)
	}
}
