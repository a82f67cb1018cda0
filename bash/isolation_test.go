package bash_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/vfs"
)

func TestShellsShareNothing(t *testing.T) {
	_, options := hostTree(t, vfs.MountOverlay, map[string]string{"f": "base\n"})
	parent := newShell(t, options...)
	expect(t, parent, `a=(base); echo base >/tmp/f`, "")
	var tenants sync.WaitGroup
	for i := range 16 {
		tenants.Go(func() {
			sh, name := must(parent.Fork(t.Context())), fmt.Sprint("tenant", i)
			defer sh.Close()
			expect(t, sh, `a+=($1); echo $1 | tee -a f /tmp/f >/tmp/$1`, "", bash.Args(name))
			expect(t, sh, `echo ${a[@]} $(cat f /tmp/*)`, strings.Repeat("base "+name+" ", 3)+name+"\n")
		})
	}
	tenants.Wait()
	expect(t, parent, `echo ${a[@]} $(cat f /tmp/*)`, "base base base\n")
}

func TestErrorsShowNoHostPath(t *testing.T) {
	for _, mode := range []vfs.MountMode{vfs.MountReadOnly, vfs.MountOverlay, vfs.MountWritable} {
		dir, options := hostTree(t, mode, map[string]string{"f": "", "d/g": ""})
		failing := bash.WithLazyFile("/tmp/lazy", 1, func(context.Context) ([]byte, error) { return os.ReadFile(filepath.Join(dir, "none")) })
		result := must(newShell(t, append(options, failing)...).Exec(t.Context(),
			`cat none f/x d /tmp/lazy; mkdir f; rmdir d; mv d f; ln d e; ln -s /etc l; chmod u+s f; cd none; realpath .; stat .; df .; ls -la`))
		if strings.Count(result.Stderr, "\n") < 9 || strings.Contains(result.Stdout+result.Stderr, filepath.Dir(dir)) {
			t.Errorf("got %s%s", result.Stdout, result.Stderr)
		}
	}
}

func TestASwappedDirectoryLeadsNowhere(t *testing.T) {
	outside, _ := hostTree(t, vfs.MountReadOnly, map[string]string{"f": "SECRET"})
	dir, options := hostTree(t, vfs.MountWritable, map[string]string{"real/f": ""})
	check(os.Symlink(outside, dir+"/link"))
	ctx, stop := context.WithCancel(t.Context())
	var swapper sync.WaitGroup
	swapper.Go(func() {
		for ctx.Err() == nil {
			for _, name := range []string{"/real", "/link"} {
				check(os.Rename(dir+name, dir+"/d"))
				runtime.Gosched()
				check(os.Rename(dir+"/d", dir+name))
			}
		}
	})
	sh := newShell(t, options...)
	for range 1000 {
		expect(t, sh, `cat d/f; : >d/new; : >d/f`, "")
	}
	stop()
	swapper.Wait()
	if got := readTree(os.DirFS(outside)); len(got) != 1 || got["f"] != "SECRET" {
		t.Errorf("outside the mount is %q", got)
	}
}

func TestNoHostDescriptorOutlivesACall(t *testing.T) {
	dir, options := hostTree(t, vfs.MountWritable, map[string]string{"a/b/f": "1\n"})
	open := func() (count int) {
		entries, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			t.Skip("open descriptors cannot be listed here")
		}
		for _, entry := range entries {
			if target, _ := os.Readlink("/proc/self/fd/" + entry.Name()); strings.HasPrefix(target, dir+"/") {
				count++
			}
		}
		return count
	}
	sh := newShell(t, append(options, bash.WithLimits(bash.Limits{Time: 50 * time.Millisecond}))...)
	for _, script := range []string{`grep -r 1 . >a/out`, `while :; do :; done <a/b/f >>a/out`, `sleep 9 <a/b/f | sleep 9 >a/out &`} {
		if _, _ = sh.Exec(t.Context(), script); open() > 0 {
			t.Errorf("%s left %d open", script, open())
		}
	}
	if expect(t, sh, `exec 3<a/b/f`, ""); open() != 1 {
		t.Errorf("the shell's own descriptor counts as %d", open())
	}
	if check(sh.Close()); open() > 0 {
		t.Errorf("Close left %d open", open())
	}
}

func TestResultReportsUsage(t *testing.T) {
	sh := newShell(t)
	heavy, light := expect(t, sh, `(printf -v s %2000000s; for i in {1..1000}; do :; done; sleep .02)`, ""), expect(t, sh, `:`, "")
	if heavy.Time < 20*time.Millisecond || heavy.Work < 100_000 || heavy.PeakMemory < 2e6 || light.Work > 10_000 || light.PeakMemory > 1e6 {
		t.Errorf("got %+v, then %+v", heavy, light)
	}
}

func TestPresets(t *testing.T) {
	usual, hardened, interactive := newShell(t).Limits(), newShell(t, bash.Hardened()).Limits(), newShell(t, bash.Interactive()).Limits()
	if usual.Time != 30*time.Second || hardened.Time != 5*time.Second || hardened.Memory != 32<<20 || interactive.Time != bash.Unlimited || interactive.Memory != usual.Memory {
		t.Errorf("got %+v\n%+v\n%+v", usual, hardened, interactive)
	}
}

func TestLifetimeLimitsSurviveASnapshot(t *testing.T) {
	limits, kept := bash.WithLimits(bash.Limits{TotalCalls: 1}), newMapStore()
	sh := newShell(t, limits)
	expect(t, sh, `:`, "")
	for _, sh := range []*bash.Shell{must(sh.Fork(t.Context())), checkout(t, kept, must(sh.Commit(t.Context(), kept)), limits)} {
		if _, err := sh.Exec(t.Context(), `:`); stoppedBy(err) != "total calls" {
			t.Errorf("got %v", err)
		}
	}
}

func TestHooksChangeAndVetoInOrder(t *testing.T) {
	stop := errors.New("stop")
	marking := func(mark string) bash.Option {
		return bash.WithHooks(bash.Hooks{
			BeforeScript: func(_ context.Context, script string) (string, error) { return script + " s" + mark, nil },
			BeforeCommand: func(_ context.Context, c *bash.Command) error {
				if c.Args = append(c.Args[:len(c.Args):len(c.Args)], "c"+mark); c.Name == "rm" {
					return stop
				}
				return nil
			},
			AfterCommand: func(_ context.Context, c *bash.Command) error { c.Status += 2; return nil },
			AfterScript:  func(_ context.Context, result *bash.Result, _ error) { result.Stdout += mark },
		})
	}
	sh := newShell(t, marking("1"), marking("2"))
	if result := expect(t, sh, `echo`, "s1 s2 c1 c2\n12"); result.Status != 4 {
		t.Errorf("status %d", result.Status)
	}
	if result, err := sh.Exec(t.Context(), `(env rm f) || echo caught`); !errors.Is(err, stop) || result.Stdout != "12" || result.Status != bash.StatusVetoed {
		t.Errorf("got %+v, %v", result, err)
	}
}
