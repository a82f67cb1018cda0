package bash_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/command"
)

// expect runs a script that must end without error, and checks what it prints.
func expect(t testing.TB, sh *bash.Shell, script, want string, options ...bash.ExecOption) *bash.Result {
	t.Helper()
	result, err := sh.Exec(t.Context(), script, options...)
	if err != nil || result.Stdout != want {
		t.Errorf("%s\ngot %q, error %v, stderr %q\nwant %q", script, result.Stdout, err, result.Stderr, want)
	}
	return result
}

func TestStateLastsBetweenCalls(t *testing.T) {
	sh := newShell(t)
	expect(t, sh, `x=1; a=(p q); f() { echo "f $1"; }; shopt -s expand_aliases; alias hi='echo hello'; set -o pipefail; umask 077
		trap 'echo err' ERR; mkdir d; cd d; exec 3>&1 4>log; set -- u v; (exit 3) || false`, "err\n")
	expect(t, sh, `echo $? $x ${a[1]} $2 $PWD; f z; hi; false | true; umask; echo three >&3; echo four >&4; cat log`,
		"1 1 q v /home/user/d\nf z\nhello\nerr\n0077\nthree\nfour\n")
}

func TestEndingACallLeavesTheShellUsable(t *testing.T) {
	sh := newShell(t)
	for script, status := range map[string]int{
		"f() { local l=1; exit 7; }; for i in 1; do f >/dev/null; done": 7,
		"set -e; x=1 eval false; echo no":                               1,
		"set -u; echo $nope":                                            127,
		"kill -TERM $$":                                                 143,
		"if":                                                            2,
	} {
		if result := expect(t, sh, script, ""); result.Status != status || !result.Exited {
			t.Errorf("%s: status %d, exited %v; want %d", script, result.Status, result.Exited, status)
		}
		expect(t, sh, `set +eu; echo "$l$x$FUNCNAME ok"`, " ok\n")
	}
}

func TestACallWaitsForItsJobs(t *testing.T) {
	sh := newShell(t)
	expect(t, sh, `echo a | tee >(sleep .02; cat >copy) >/dev/null; (sleep .02; echo late) &`, "late\n")
	expect(t, sh, `cat copy; exec > >(tr a-z A-Z); echo b`, "a\nB\n")
	expect(t, sh, `coproc cat; echo c; trap 'echo bye' EXIT`, "c\nbye\n")
	expect(t, sh, `jobs; echo d`, "d\n")
}

func TestSignalsReachJobs(t *testing.T) {
	expect(t, newShell(t), `
		sleep 100 & kill %1; wait $!; echo $?
		mkfifo ready
		(trap 'echo term; exit 5' TERM; echo >ready; while :; do sleep .01; done) & read <ready; kill $!; wait $!; echo $?
		bash -c 'trap "echo bye" EXIT; echo >ready; sleep 100' & read <ready; kill $!; wait $!; echo $?
		timeout .02 bash -c 'sleep 100 & wait'; echo $?`, "143\nterm\n5\nbye\n143\n124\n")
}

func TestPipelineStagesRunTogether(t *testing.T) {
	expect(t, newShell(t), `until [ -e flag ]; do :; done | touch flag; yes | head -n 1; mkfifo p; cat p | { echo x >p; cat; }`, "y\nx\n")
}

func TestJobsSeeTheValuesOfTheirStart(t *testing.T) {
	expect(t, newShell(t), `
		mkfifo go; a=(1); s=x; s+=y; declare -A m=([k]=1)
		( { read <go; echo ${a[@]} $s ${m[k]}; } & )
		a+=(2); s+=z; m[k]=2; echo ${a[@]} $s ${m[k]}; echo >go`, "1 2 xyz 2\n1 xy 1\n")
}

func TestCallOptions(t *testing.T) {
	sh := newShell(t)
	expect(t, sh, `read line; echo "$0 $line $1 $V $-"; printenv V`, "me in $(x) v ehBc\nv\n",
		bash.Stdin(strings.NewReader("in\n")), bash.Args("$(x)"), bash.Env("V=v"), bash.Name("me"), bash.Flags("-e"))
	expect(t, sh, `echo "$#$V"`, "0\n")
	expect(t, sh, "", "x\n", bash.FromStdin(), bash.Stdin(strings.NewReader("read a\nx\necho $a\n")))
	if result := expect(t, sh, "echo $BASH_SOURCE; nope", "s.sh\n", bash.AsFile("s.sh")); result.Stderr != "s.sh: line 1: nope: command not found\n" {
		t.Errorf("stderr %q", result.Stderr)
	}
	if _, err := sh.Exec(t.Context(), ":", bash.Args("a\x00")); err == nil {
		t.Error("an argument with a NUL was accepted")
	}
}

func TestBytesSurvive(t *testing.T) {
	expect(t, newShell(t), "v='\xff\r'; echo \"$v\" >\"f$v\"; cat f*; echo f*", "\xff\r\nf\xff\r\n")
}

func TestUnsupportedSurvivesSilencing(t *testing.T) {
	result := expect(t, newShell(t), `{ frobnicate; echo >/dev/tcp/example/1; set -r; } 2>/dev/null || true`, "")
	want := []bash.Unsupported{{Command: "frobnicate", Feature: "command not found"}, {Command: "bash", Feature: "/dev/tcp"}, {Command: "set", Feature: "-r"}}
	if !slices.Equal(result.Unsupported, want) {
		t.Errorf("got %v", result.Unsupported)
	}
}

func TestOwnCommands(t *testing.T) {
	show := func(_ context.Context, c *command.Call) error {
		secret, _ := c.Shell.Var("unexported")
		c.Stdout.Printf("%s %v %s\n", c.Name, c.Args, secret)
		return command.Exit(3)
	}
	sh := newShell(t, bash.WithCommand("cat", show), bash.WithCommand("crash", func(context.Context, *command.Call) error { panic("boom") }))
	expect(t, sh, `unexported=u; cat a; echo $?; env cat b; cat() { echo f; }; cat`, "cat [a] u\n3\ncat [b] u\nf\n")
	if result := expect(t, sh, `crash; echo $?`, "134\n"); len(result.Unsupported) != 1 {
		t.Errorf("the panic is not in the result: %v", result.Unsupported)
	}
	if err := sh.Register("echo", show); err != nil {
		t.Fatal(err)
	}
	expect(t, sh, `echo c`, "echo [c] u\n")
	sh.Unregister("echo")
	expect(t, sh, `echo c`, "c\n")
}

func TestClosedStdoutEndsTheWriter(t *testing.T) {
	r, w := io.Pipe()
	_ = r.Close()
	if result := expect(t, newShell(t), `while :; do echo y; done`, "", bash.Stdout(w)); result.Status != 141 {
		t.Errorf("status %d", result.Status)
	}
}

func TestCancellationAndClose(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	sh := newShell(t, bash.WithCommand("cancel", func(context.Context, *command.Call) error { cancel(); return nil }))
	result, err := sh.Exec(ctx, `echo before; cancel; while :; do :; done`)
	if !errors.Is(err, context.Canceled) || result.Stdout != "before\n" || result.Status != bash.StatusCanceled {
		t.Errorf("got %+v, %v", result, err)
	}
	time.AfterFunc(10*time.Millisecond, func() { _ = sh.Close() })
	for range 2 {
		if _, err := sh.Exec(t.Context(), `sleep 100`); !errors.Is(err, bash.ErrClosed) {
			t.Errorf("got %v", err)
		}
	}
}

func TestCallsTakeTurns(t *testing.T) {
	sh := newShell(t)
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() { expect(t, sh, `n=$(( $(echo "${n:-0}" | cat) + 1 ))`, "") })
	}
	calls.Wait()
	expect(t, sh, "echo $n", "20\n")
}

func TestNothingOfTheHostShows(t *testing.T) {
	t.Setenv("WHELK_TEST_SECRET", "s3cret")
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	time.Local = time.FixedZone("HOST", 3600)
	expect(t, newShell(t), `env | cut -d= -f1 | sort | xargs; whoami; hostname; date +%Z; printf '%(%z)T\n'; echo ~ $$; ls /`,
		"HOME LANG LOGNAME PATH PWD SHLVL USER _\nuser\nsandbox\nUTC\n+0000\n/home/user 1000\nbin\ndev\netc\nhome\ntmp\nusr\nvar\n")
}

func TestInteractiveShellKeepsJobsAndSurvivesErrors(t *testing.T) {
	sh := newShell(t, bash.Interactive())
	expect(t, sh, `sleep 100 & trap 'echo bye' EXIT`, "")
	if result := expect(t, sh, `echo ${u?}`, ""); result.Exited {
		t.Error("a failed expansion ended the shell")
	}
	expect(t, sh, `jobs`, fmt.Sprintf("[1]+  %-24ssleep 100 &\n", "Running"))
	if result := expect(t, sh, `exit 4`, "bye\n"); !result.Exited || result.Status != 4 {
		t.Errorf("got %+v", result)
	}
}
