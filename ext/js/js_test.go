package js_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/whelk-sh/whelk/bash"
	"github.com/whelk-sh/whelk/ext/js"
	"github.com/whelk-sh/whelk/internal/gnu/gnutest"
)

func with(t testing.TB, options ...js.Option) bash.Option {
	extension := gnutest.Must(js.New(options...))
	if err := extension.WarmUp(t.Context()); err != nil {
		t.Fatal(err)
	}
	return bash.WithExtension(extension)
}

var expect = gnutest.ExpectStatus

// The transcript is of Node.js 26.
func TestTranscript(t *testing.T) {
	gnutest.Rig{Env: []string{"PATH=" + os.Getenv("PATH") + ":/usr/bin"}, Options: []bash.Option{with(t)}}.Replay(t)
}

func TestTypeScriptAndAliases(t *testing.T) {
	sh := gnutest.NewShell(t, with(t))
	expect(t, sh, `ts -e 'enum E { A = 3 }; class P<T> { constructor(private v: T) {} get = (): T => this.v }; console.log(new P<E>(E.A).get() satisfies number)'`, 0, "3\n")
	expect(t, sh, `echo 'const n: number = await 4; console.log(n)' | typescript; deno eval 'console.log(5 as number)'; echo 'console.log(6)' >f.js; bun run f.js; deno run -A f.js`, 0, "4\n5\n6\n6\n")
	expect(t, sh, `printf '\xef\xbb\xbf#!/usr/bin/env ts\r\nlet a: = 1\r\n' >bad.ts; ts bad.ts`, 1, "bad.ts: Unexpected token (2:8)")
	expect(t, sh, `printf '#!/usr/bin/env node\nnull.x' >run; chmod +x run; ./run`, 1, "/run:2:")
	expect(t, gnutest.NewShell(t, with(t, js.WithoutAliases())), `js -p 1+1; node -p 1`, 127, "2\n")
}

func TestWhatIsMissingFailsWithAHint(t *testing.T) {
	sh := gnutest.NewShell(t, with(t))
	for script, hint := range map[string]string{
		`node -e 'require("lodash")'`: "no npm packages", `node -e 'import "node:net"'`: "no sockets", `node -e 'fetch("http://a.test")'`: "no sockets",
		`node -e 'require("child_process")'`: "from the shell", `deno eval Deno.args`: "node:fs", `node -e 'fs.statSync(".", {bigint: true})'`: "option bigint",
		`js -p '1..toLocaleString("de-DE")'`: "only en-US", `ts -e 'namespace A { console.log(1) }'`: "use a module",
	} {
		if result := expect(t, sh, script, 1, hint); len(result.Unsupported) != 1 {
			t.Errorf("%s: the result lists %v", script, result.Unsupported)
		}
	}
	expect(t, sh, `node --watch f`, 9, "--watch is not available")
}

func TestLimits(t *testing.T) {
	sh := gnutest.NewShell(t, with(t, js.WithTimeout(300*time.Millisecond), js.WithMemory(16<<20)))
	for _, code := range []string{`for (;;) try { for (;;); } catch {}`, `/(a+)+$/.test("a".repeat(99) + "b")`, `setInterval(() => {}, 10)`, `(async () => { for (;;) await 0 })()`} {
		expect(t, sh, `js -e '`+code+`'`, 124, "js.WithTimeout")
	}
	sh = gnutest.NewShell(t, with(t, js.WithMemory(16<<20)))
	expect(t, sh, `js -e 'for (const a = [];;) a.push(new Uint8Array(1e5))'`, 1, "of 16 MiB exceeded (raise it with js.WithMemory")
	expect(t, sh, `js -e 'const f = n => n && 1 + f(n - 1); console.log(f(3000)); try { f(1e9) } catch (e) { console.log(e.name) }'`, 0, "3000\nRangeError\n")
	expect(t, sh, `! js -e 'JSON.parse("[".repeat(1e6))' && ! js -e 'eval("(".repeat(1e6))' && js -e 'for (;;) console.log("y")' | head -n 1`, 0, "y\n")
	if _, err := gnutest.NewShell(t, with(t), bash.WithLimits(bash.Limits{Work: 1e8})).Exec(t.Context(), `js -e 'for (;;);'`); err == nil {
		t.Error("the shell's work was not charged")
	}
}

func TestOnlyTheSandboxIsReached(t *testing.T) {
	host := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(host, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	sh := gnutest.NewShell(t, with(t), bash.WithFile(".env", nil), bash.DenyPaths(".env"))
	expect(t, sh, `js -p 'fs.existsSync("`+host+`")'; js -e 'fs.readFileSync(".env")'`, 1, "false\nUncaught Error: EACCES")
	expect(t, sh, `js -e 'for (const r of ["", "[]", "{\"service\":\"call\",\"args\":[1]}", "{\"service\":\"hash\",\"args\":[\"md5\"]}"]) assert(__whelk.ask(Buffer.from(r)).includes("error"))'`, 0, "")
}

func TestTheClockAndRandomnessAreTheShells(t *testing.T) {
	const script = `TZ=Asia/Tokyo js -e 'setTimeout(() => console.log(Date.now(), new Date().getHours(), Math.random()), 5)'`
	run := func(seed uint64) string {
		clock := bash.WithClock(func() time.Time { return time.Unix(1e9, 0) })
		return expect(t, gnutest.NewShell(t, with(t), clock, bash.WithSeed(seed)), script, 0, "1000000000000 10 0.").Stdout
	}
	if first, again, other := run(1), run(1), run(2); first != again || first == other {
		t.Errorf("got %q, %q and %q", first, again, other)
	}
}

func TestAFunctionsErrorIsThrown(t *testing.T) {
	fails := js.WithFunction("lookUp", func(_ context.Context, args []json.RawMessage) (any, error) {
		return nil, errors.New("no " + string(args[1]))
	})
	expect(t, gnutest.NewShell(t, with(t, fails)), `js -e 'try { lookUp(1, {a: "é"}) } catch (e) { console.log(e.message) }'`, 0, `no {"a":"é"}`)
}

// BenchmarkBeside times a small and two large jobs beside Node.js.
func BenchmarkBeside(b *testing.B) {
	for name, code := range map[string]string{
		"small": `console.log(1 + 1)`,
		"calls": `const f = n => n < 2 ? n : f(n - 1) + f(n - 2); console.log(f(30))`,
		"json":  `const a = Array.from({length: 5e4}, (_, i) => ({i, s: "x" + i % 97})); console.log(JSON.parse(JSON.stringify(a)).sort((x, y) => x.s < y.s ? -1 : +(x.s > y.s))[0])`,
	} {
		b.Run(name, func(b *testing.B) {
			sh := gnutest.NewShell(b, with(b))
			var ours, theirs time.Duration
			for b.Loop() {
				result := gnutest.Must(sh.Exec(b.Context(), `node -e "$1"`, bash.Args(code)))
				start := time.Now()
				want, err := exec.Command("node", "-e", code).Output()
				if err != nil {
					b.Skip(err)
				} else if result.Stdout != string(want) {
					b.Fatalf("got %q, want %q", result.Stdout, want)
				}
				ours, theirs = ours+result.Time, theirs+time.Since(start)
			}
			b.ReportMetric(ours.Seconds()*1e3/float64(b.N), "whelk-ms")
			b.ReportMetric(float64(theirs)/float64(ours), "x-real")
		})
	}
}

func TestAFunctionIsToldOfTheTimeLimit(t *testing.T) {
	waits := js.WithFunction("wait", func(ctx context.Context, _ []json.RawMessage) (any, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	expect(t, gnutest.NewShell(t, with(t, waits, js.WithTimeout(200*time.Millisecond))), `js -e 'try { wait() } catch {}'`, 124, "js.WithTimeout")
}

func TestRequestsToTheHostAreBounded(t *testing.T) {
	const ask = `const ask = (service, ...args) => String(__whelk.ask(Buffer.from(JSON.stringify({service, args}))));`
	sh := gnutest.NewShell(t, with(t), bash.WithEnv("ASK="+ask), bash.WithLimits(bash.Limits{Memory: 24 << 20}))
	expect(t, sh, `js -p "$ASK"'ask("call", "nonesuch", [])'`, 0, "no such service")
	if result := expect(t, sh, `js -e "$ASK"'ask("unsupported", "x".repeat(1e4))'`, 0, ""); len(result.Unsupported) != 1 || len(result.Unsupported[0].Feature) > 1000 {
		t.Errorf("the result lists %.300v", result.Unsupported)
	}
	if _, err := sh.Exec(t.Context(), `js -e '__whelk.ask(Buffer.alloc(2e6))'`); err == nil {
		t.Error("decoding a request was not charged")
	}
	if _, err := js.New(js.WithMemory(1 << 30)); err == nil {
		t.Error("a gigabyte was allowed")
	}
}
