package bash_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/bash/command"
	"github.com/whelk-sh/whelk/bash/store"
	"github.com/whelk-sh/whelk/vfs"
	"github.com/whelk-sh/whelk/vfs/hostfs"
)

// show runs a script and prints what it wrote.
func show(sh *bash.Shell, script string) {
	result, _ := sh.Exec(context.Background(), script) // the reason for any error is in Stderr too
	fmt.Print(result.Stdout, result.Stderr)
}

func Example() {
	sh, err := bash.New(bash.WithFile("/data/sizes", []byte("1K\n3M\n2\n")))
	if err != nil {
		log.Fatal(err)
	}
	defer sh.Close()
	result, err := sh.Exec(context.Background(), `sort -h "$1" | tail -n 1`, bash.Args("/data/sizes"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Status, " ", result.Stdout)
	// Output: 0 3M
}

// The examples from here on use must and check, which panic on an error, and show, which prints a script's output.
func Example_identity() {
	options := []bash.Option{
		bash.WithUser("agent"), bash.WithHostname("build"), bash.WithDir("/src"), bash.WithEnv("CI=1"), bash.WithTerminals(1),
		bash.WithClock(func() time.Time { return time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC) }), bash.WithSeed(1),
	}
	a, b := must(bash.New(options...)), must(bash.New(options...))
	defer a.Close()
	defer b.Close()
	show(a, `echo $USER@$HOSTNAME:$PWD $CI; date +%F; [ -t 1 ] && echo terminal`)
	ctx := context.Background()
	fmt.Println(must(a.Exec(ctx, `echo $RANDOM`)).Stdout == must(b.Exec(ctx, `echo $RANDOM`)).Stdout)
	// Output:
	// agent@build:/src 1
	// 2030-01-02
	// terminal
	// true
}

func Example_files() {
	sh := must(bash.New(
		bash.WithReadOnlyFile("rules", []byte("be brief\n")),
		bash.WithFS("/lib", fstest.MapFS{"greeting": {Data: []byte("hello\n")}}),
		bash.WithLazyFile("report", 5, func(context.Context) ([]byte, error) {
			fmt.Println("loading")
			return []byte("late\n"), nil
		}),
	))
	defer sh.Close()
	show(sh, `stat -c %s report; rm -f rules`)
	show(sh, `cat report report /lib/greeting >all`)
	fmt.Printf("%q\n", must(sh.ReadFile(context.Background(), "all")))
	// Output:
	// 5
	// rm: cannot remove 'rules': Read-only file system
	// loading
	// "late\nlate\nhello\n"
}

func ExampleWithCommand() {
	greet := func(_ context.Context, c *command.Call) error {
		if len(c.Args) != 1 {
			return c.Fatal(2, "expected one name")
		}
		word, _ := c.Shell.Var("word")
		c.Stdout.Printf("%s, %s\n", word, c.Args[0])
		return nil
	}
	sh := must(bash.New(bash.WithCommand("greet", greet), bash.WithCommandFilter(func(name string) bool { return name != "rm" })))
	defer sh.Close()
	show(sh, `word=hello; echo you | xargs greet | tr a-z A-Z; command -v rm || echo no rm; greet`)
	// Output:
	// HELLO, YOU
	// no rm
	// greet: expected one name
}

func ExampleWithHooks() {
	sh := must(bash.New(bash.WithHooks(bash.Hooks{
		BeforeCommand: func(_ context.Context, c *bash.Command) error {
			if c.Name == "rm" {
				return bash.Refusal("ask first")
			}
			return nil
		},
		AfterScript: func(_ context.Context, result *bash.Result, _ error) {
			fmt.Println("exited:", result.Exited, result.Status)
		},
	})))
	defer sh.Close()
	show(sh, `touch f; env rm f; exit`)
	// Output:
	// exited: true 126
	// rm: ask first
}

func ExampleWithTrace() {
	sh := must(bash.New(bash.WithEnv("API_KEY=swordfish"), bash.WithTrace(bash.TraceRedacted, func(_ context.Context, e bash.Event) {
		if e.Kind == bash.CommandEnded {
			fmt.Println(e.Command, e.Args, e.Status)
		}
	})))
	defer sh.Close()
	show(sh, `test -z "$API_KEY"`)
	// Output: test [-z [REDACTED]] 1
}

func ExampleWithLogger() {
	untimed := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey || a.Key == "duration" {
			return slog.Attr{}
		}
		return a
	}
	logger := slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: untimed}))
	sh := must(bash.New(bash.WithLogger(logger), bash.LogScripts(), bash.WithSecretNames("PIN")))
	defer sh.Close()
	show(sh, `PIN=1234 true`)
	// Output:
	// level=INFO msg="script started" script="PIN=[REDACTED] true"
	// level=INFO msg="script ended" status=0
}

func Example_policy() {
	repo := fstest.MapFS{"docs/a": {Data: []byte("text\n")}, "docs/.env": {}, "src/main.go": {}}
	sh := must(bash.New(
		bash.WithFS("/repo", repo), bash.WithDir("/repo"),
		bash.ReadOnlyWithin("docs"), bash.HidePaths(".env"), bash.AllowCommands("cat", "find !-delete"),
		bash.WithHostEnv("EDITOR=vi", "GITHUB_TOKEN=swordfish"),
	))
	defer sh.Close()
	show(sh, `find . -type f; echo $EDITOR ${GITHUB_TOKEN-dropped}; cat src/main.go; echo >docs/a; find . -delete`)
	// Output:
	// ./docs/a
	// vi dropped
	// cat: src/main.go: No such file or directory
	// bash: line 1: docs/a: Read-only file system
	// bash: line 1: find: the option -delete is not allowed
}

func ExampleAnalyze() {
	analysis := must(bash.Analyze(`timeout 5 sort -o sorted names`))
	for _, c := range analysis.Commands {
		fmt.Println(c.Name, c.Args, c.Via)
	}
	fmt.Println(analysis.Reads, analysis.Writes, analysis.Opaque)
	fmt.Println(must(bash.Analyze(`eval "$1"`)).Opaque)
	// Output:
	// timeout [5 sort -o sorted names] []
	// sort [-o sorted names] [timeout]
	// [names] [sorted] false
	// true
}

func ExampleShell_Apply() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "repo"))
	defer os.RemoveAll(dir)
	check(os.WriteFile(filepath.Join(dir, "notes"), []byte("old\n"), 0o644))
	host := must(hostfs.OpenWithin(dir, os.TempDir()))
	defer host.Close()
	sh := must(bash.New(bash.WithMount("/repo", host, vfs.MountOverlay), bash.WithDir("/repo")))
	defer sh.Close()

	show(sh, `sed -i s/old/new/ notes`)
	mark := sh.Mark()
	show(sh, `mv notes mistake`)
	fmt.Println(must(sh.Changes(ctx, "/repo", mark)))
	check(sh.Rollback(ctx, mark))

	_, hunk, _ := strings.Cut(string(must(sh.Diff(ctx, "/repo", nil))), "+++ b/notes\n")
	check(sh.Apply(ctx, "/repo"))
	fmt.Printf("%sthe host has %s", hunk, must(os.ReadFile(filepath.Join(dir, "notes"))))
	// Output:
	// [{renamed mistake notes}]
	// @@ -1 +1 @@
	// -old
	// +new
	// the host has new
}

func ExampleShell_Fork() {
	sh := must(bash.New())
	defer sh.Close()
	show(sh, `x=1; echo kept >f`)
	trial := must(sh.Fork(context.Background()))
	defer trial.Close()
	show(trial, `x=$((x + 1)); rm f; echo $x`)
	show(sh, `echo $x; cat f`)
	// Output:
	// 2
	// 1
	// kept
}

func ExampleCheckout() {
	ctx, objects := context.Background(), store.NewMemory()
	sh := must(bash.New(bash.WithEnv("API_KEY=swordfish")))
	defer sh.Close()
	show(sh, `mkdir d; cd d; f() { echo "$PWD $API_KEY"; }`)
	id := must(sh.Commit(ctx, objects))

	_, err := bash.Checkout(ctx, objects, id)
	if missing, ok := errors.AsType[*bash.MissingError](err); ok {
		fmt.Println(missing.Missing)
	}
	resumed := must(bash.Checkout(ctx, objects, id, bash.WithEnv("API_KEY=rotated")))
	defer resumed.Close()
	show(resumed, `f`)
	// Output:
	// [secret variable API_KEY]
	// /home/user/d rotated
}

func ExampleWithLimits() {
	pool := bash.NewPool(1 << 30)
	sh := must(bash.New(bash.Hardened(), bash.WithLimits(bash.Limits{Memory: 1 << 20, TotalCalls: 2}), bash.WithPool(pool)))
	defer sh.Close()
	for _, script := range []string{`(s=x; while :; do s=$s$s; done)`, `echo fine`, `echo again`} {
		result, err := sh.Exec(context.Background(), script)
		if limit, ok := errors.AsType[*bash.LimitError](err); ok {
			fmt.Println(result.Status, limit.Limit)
		} else {
			fmt.Print(result.Stdout)
		}
	}
	// Output:
	// 137 memory
	// fine
	// 137 total calls
}
