package host_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/ext/host"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/vfs/hostfs"
)

// needGuard also gives the test a home of its own.
func needGuard(t *testing.T, programs ...string) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("LC_ALL", "C")
	if _, err := host.New(nil); err != nil || exec.Command("bwrap", "--unshare-all", "--unshare-user", "--disable-userns", "--ro-bind", "/", "/", "true").Run() != nil {
		t.Skip("the guard does not work here")
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(program, "is missing")
		}
	}
}

type rig struct {
	*testing.T
	shell *bash.Shell
	dir   string
}

func extension(t *testing.T, programs []host.Program, options ...host.Option) bash.Option {
	t.Helper()
	e, err := host.New(programs, options...)
	if err != nil {
		t.Fatal(err)
	}
	return bash.WithExtension(e)
}

// newRig has the real sh, unless the options bring another.
func newRig(t *testing.T, mode vfs.MountMode, options ...bash.Option) *rig {
	t.Helper()
	needGuard(t)
	r := &rig{T: t, dir: t.TempDir()}
	for _, name := range []string{"docs/a", "private/b", "notes.txt"} {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o777)
		if err := os.WriteFile(filepath.Join(r.dir, name), []byte(name+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	dir, err := hostfs.Open(r.dir)
	if err != nil {
		t.Fatal(err)
	}
	r.shell, err = bash.New(append([]bash.Option{bash.WithMount("/work", dir, mode), bash.WithDir("/work"), extension(t, []host.Program{{Name: "sh"}})}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = r.shell.Close(), dir.Close() })
	return r
}

func (r *rig) want(script, want string, options ...bash.ExecOption) {
	r.Helper()
	result, err := r.shell.Exec(r.Context(), script, options...)
	if got := result.Stdout + result.Stderr; err != nil || strings.TrimSpace(got) != want {
		r.Errorf("%s\nprinted: %s\nwant: %s\n%v", script, got, want, err)
	}
}

func TestExample(t *testing.T) {
	needGuard(t, "make")
	out, stdout := filepath.Join(t.TempDir(), "out"), os.Stdout
	os.Stdout, _ = os.Create(out)
	Example()
	_, os.Stdout = os.Stdout.Close(), stdout
	if got, _ := os.ReadFile(out); string(got) != "built\ncat: .env: Permission denied\n" {
		t.Errorf("printed %q", got)
	}
}

func TestAProgramWorksInTheHostsDirectory(t *testing.T) {
	t.Setenv("HOST_ONLY", "x")
	r := newRig(t, vfs.MountWritable)
	r.want(`test -d /proc/self/task || echo virtual; sh -c 'test -d /proc/self/task && echo real'`, "virtual\nreal")
	r.want(`ls >/dev/null; echo in >f; sh -c 'cat f /work/f >g; rm f'; cat g; ls f 2>&-; (cd docs; sh -c 'cat a ../notes.txt; exit 4'); echo $?`, "in\nin\ndocs/a\nnotes.txt\n4")
	r.want(`A=1 A_TOKEN=2 PATH=/work:$PATH sh -c 'echo "$A,$A_TOKEN,$HOST_ONLY"'`, "1,,")
	r.want(`sh -c 'for i in 1 2 3; do echo $i; echo e$i >&2; done' 2>&1 | xargs`, "1 e1 2 e2 3 e3")
}

func TestStreams(t *testing.T) {
	r := newRig(t, vfs.MountWritable)
	r.want(`seq 200000 | sh -c cat | tail -1; sh -c yes | head -1; yes | sh -c 'head -1'; sh -c 'head -c3 | wc -c' </dev/zero; sh -c cat <&-`, "200000\ny\ny\n3")
	// Each side waits for the other, so neither stream may be gathered.
	r.want(`coproc sh -c 'read a; echo got $a; read b'; echo 1 >&${COPROC[1]}; read -r line <&${COPROC[0]}; echo $line; echo >&${COPROC[1]}; wait`, "got 1")
	const loop = `while read -r a; do sh -c 'read b; echo $0$b' $a; sh -c :; done`
	r.want("seq 4 | "+loop, "12\n34")
	r.want("seq 4 >/tmp/n; "+loop+" </tmp/n", "12\n34")
	r.want(loop+" <<<$'1\n2\n3\n4'", "12\n34")
	r.want(loop, "12\n34", bash.Stdin(strings.NewReader("1\n2\n3\n4\n")))
	r.want(loop, "12\n34", bash.Stdin(io.MultiReader(strings.NewReader("1\n2\n3\n4\n"))))
}

func TestTheShellsLimitsEndAProgram(t *testing.T) {
	r := newRig(t, vfs.MountWritable, bash.WithLimits(bash.Limits{Time: time.Second}))
	if result, _ := r.shell.Exec(t.Context(), `sh -c 'sleep 600 & sleep 600'`); result.Status != bash.StatusTimeout {
		t.Errorf("%+v", result)
	}
	r = newRig(t, vfs.MountWritable, bash.WithLimits(bash.Limits{Output: 1 << 16}))
	if result, err := r.shell.Exec(t.Context(), `sh -c 'trap "" PIPE; while :; do yes; done'`); err == nil || !strings.Contains(err.Error(), "output") || len(result.Stdout) > 1<<16 {
		t.Error(err, len(result.Stdout))
	}
	r.want(`sh -c 'echo >started; sleep 600' & until [ -e started ]; do sleep 0.02; sh -c :; done; kill $!; wait $!; echo $?`, "143")
}

func TestWhereAProgramCannotRun(t *testing.T) {
	r := newRig(t, vfs.MountOverlay)
	r.want(`cat docs/a >/dev/null; sh -c 'cat notes.txt; touch new 2>&- || echo read-only'`, "notes.txt\nread-only")
	r.want(`(cd /tmp; sh -c :); echo $?`, "126\nsh: the working directory is virtual, and a real program can run only in a directory mounted from the host")
	const unapplied = " has changes that are not applied to the host, so a real program would not see them"
	r.want(`echo >docs/new; sh -c :`, "sh: /work/docs/new"+unapplied)
	r.want(`rm docs/new; sh -c 'echo clean'; rm private/b; sh -c :`, "clean\nsh: /work/private/b"+unapplied)
	newRig(t, vfs.MountReadOnly).want(`sh -c 'touch new 2>&- || echo read-only'`, "read-only")
	newRig(t, vfs.MountWritable, bash.WithFile("/work/private/b", nil)).want(`sh -c 'cat private/b'`, "sh: /work/private/b is virtual or another mount, so a real program would not see it")
}

func TestTheShellsPolicyBindsPrograms(t *testing.T) {
	const tries = `sh -c 'exec 2>&-; cat notes.txt private/b docs/a; touch docs/new && echo wrote docs; touch new && echo wrote; true'`
	newRig(t, vfs.MountWritable).want(tries, "notes.txt\nprivate/b\ndocs/a\nwrote docs\nwrote")
	newRig(t, vfs.MountWritable, bash.HidePaths("work/private"), bash.DenyPaths("*.TXT"), bash.ReadOnly("/work/docs")).want(tries, "docs/a\nwrote")
	newRig(t, vfs.MountWritable, bash.ReadOnly()).want(tries, "notes.txt\nprivate/b\ndocs/a")
	newRig(t, vfs.MountWritable, bash.ReadOnlyWithin("/work/docs")).want(tries, "docs/a")
}

func TestPresets(t *testing.T) {
	needGuard(t, "git")
	// An alias lets git run anything, which no reading of its arguments would catch.
	const tries = `git -c 'alias.x=!exec 2>&-; cat notes.txt docs/a docs/link; touch docs/new && echo wrote; test -e /etc/passwd && echo etc; true' x`
	const link = "ln -s ../private/b docs/link; "
	newRig(t, vfs.MountWritable, extension(t, host.ReadOnly())).want(link+tries, "notes.txt\ndocs/a\nprivate/b\netc")
	within := newRig(t, vfs.MountWritable, extension(t, host.ReadOnlyWithin("/work/docs")))
	within.want(link+tries, "docs/a")
	within.want("rm -r docs; mv private/b private/a; ln -s private docs; "+tries, "")
	newRig(t, vfs.MountWritable, extension(t, host.Development())).want(
		`git init -q && git add . && git -c user.name=A -c user.email=a@a.test commit -qm one && git log --format=%s; git config a.b c 2>&- || echo fixed`, "one\nfixed")
}

func TestNetworkAndVariablesAreGrantedByName(t *testing.T) {
	needGuard(t, "curl")
	t.Setenv("A_TOKEN", "made-up")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }))
	defer server.Close()
	address, script := server.Listener.Addr().String(), `sh -c 'curl -qsf --noproxy "" `+server.URL+`; echo "[$A_TOKEN]"'`
	newRig(t, vfs.MountWritable).want(script, "[]\nsh: the guard blocked "+address)
	newRig(t, vfs.MountWritable, extension(t, []host.Program{{Name: "sh"}}, host.AllowNet(address), host.AllowEnv("A_TOKEN"))).want(script, "hello[made-up]")
}

func TestMistakesAreRefused(t *testing.T) {
	needGuard(t)
	for want, program := range map[string]host.Program{
		"in PATH": {Name: "no-such-program"}, "not the name": {Name: "/bin/sh"}, "no profile": {Name: "sh", Profile: "x"}, "not absolute": {Name: "sh", Within: []string{"docs"}},
	} {
		if _, err := host.New(slices.Concat(host.ReadOnly(), []host.Program{program})); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", program, err)
		}
	}
}
