import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Bash } from "../dist/index.js";
import { output } from "./support.js";

const spin = "while :; do :; done";

test("options set up the shell, and state lasts between calls", async () => {
  using bash = new Bash({ username: "ada", hostname: "box", cwd: "/app", env: { A: "1" }, files: { "a/b.txt": "é\n" } });
  await bash.execute("cd a; x=2");
  assert.equal(bash.executeSync("echo $USER $(hostname) $PWD $A $x; cat b.txt").stdout, "ada box /app/a 1 2\né\n");
});

test("a call takes input, arguments and variables, and gives text and bytes", async () => {
  using bash = new Bash();
  const stdin = Uint8Array.of(0xef, 0xbb, 0xbf, 0xff, 0);
  const result = await bash.execute('cat; echo "$1 $V" >&2; exit 3', { stdin, args: ["$(x)"], env: { V: "v" } });
  assert.deepEqual(result.stdoutBytes, stdin);
  assert.deepEqual([result.stdout, result.stderr, result.exitCode, result.exited], ["\ufeff\ufffd\0", "$(x) v\n", 3, true]);
});

test("bad options are refused by name", () => {
  for (const [options, message] of [
    [{ cdw: "/" }, /no "cdw"/],
    [{ limits: { time: 1 } }, /no "time"/],
    [{ limits: { timeMs: 0.5 } }, /limits.timeMs/],
    [{ limits: { depth: Infinity } }, /limits.depth/],
    [{ env: { A: 1 } }, /env.A must be a string/],
    [{ files: new Map() }, /plain object/],
    [{ files: { a: "", "a/b": "" } }, /Not a directory/],
    [{ fs: {} }, /fs lacks read/],
    [{ username: "a/b" }, /a\/b/],
  ]) {
    assert.throws(() => new Bash(options), message);
  }
});

test("output streams before the script ends, and split characters stay whole", async () => {
  using bash = new Bash();
  const seen = [];
  const script = String.raw`printf 'a\303'; echo e >&2; printf '\251'; : >done`;
  await bash.executeWithOutput(script, ({ stream, text }) => seen.push([stream, text, bash.fs.exists("done")]));
  assert.deepEqual(seen, [["stdout", "a", false], ["stderr", "e\n", false], ["stdout", "é", false]]);
});

test("a throw from onOutput ends the script", async () => {
  using bash = new Bash();
  await assert.rejects(bash.executeWithOutput("yes", () => Promise.reject(new Error("enough"))), /enough/);
  assert.equal(bash.executeSync("echo ok").stdout, "ok\n");
});

test("executeSync refuses to wait, and runs no more of the script", async () => {
  using bash = new Bash({ customBuiltins: { later: async () => "" } });
  assert.throws(() => bash.executeSync("sleep 1000; >f"), { code: "WOULD_BLOCK", message: /timer.*use execute/ });
  assert.throws(() => bash.executeSync("later; >f"), /asynchronous command "later"/);
  await sleep(1);
  assert.equal(bash.executeSync("ls; seq 300000 | cat | tail -n 1; echo a & wait").stdout, "300000\na\n");
});

test("executeSync works beside another shell's busy loop, but not its own", async () => {
  using busy = new Bash();
  using other = new Bash({ limits: { timeMs: 100 } });
  const running = busy.execute(spin);
  assert.equal(other.executeSync(spin).exitCode, 124);
  assert.throws(() => busy.executeSync("true"), { code: "WOULD_BLOCK" });
  busy.cancel();
  assert.equal((await running).exitCode, 130);
});

for (const script of [spin, "awk 'BEGIN { while (1); }'", "yes | cat >/dev/null", "echo | sed ':a;ba'", `${spin} & ${spin}`, "while :; do mine; done", "sleep 1000"]) {
  test(`the event loop turns, and a signal cancels: ${script}`, async () => {
    const controller = new AbortController();
    const customBuiltins = { mine: () => {}, arm: () => void setTimeout(() => controller.abort(), 50) };
    using bash = new Bash({ customBuiltins, limits: { timeMs: Infinity, work: Infinity } });
    const { exitCode, error, stdout } = await bash.execute(`echo so far; arm; ${script}`, { signal: controller.signal });
    assert.deepEqual([exitCode, error.code, stdout], [130, "CANCELLED", "so far\n"]);
    assert.equal(bash.executeSync("echo ok").stdout, "ok\n");
  });
}

test("cancel ends waiting calls too, and holds until clearCancel", async () => {
  using bash = new Bash();
  const calls = [bash.execute(spin), bash.execute(">f")];
  bash.cancel();
  calls.push(bash.execute(">f"), bash.executeSync(">f"));
  assert.deepEqual((await Promise.all(calls)).map((result) => result.exitCode), [130, 130, 130, 130]);
  bash.clearCancel();
  assert.equal(bash.executeSync("ls; echo ok").stdout, "ok\n");
});

test("a limit names the option that raises it", async () => {
  assert.match(await output(spin, { limits: { timeMs: 20 } }), /time limit of 20ms exceeded \(raise it with limits.timeMs\)/);
  assert.match(await output(spin, { limits: { loopTurns: 5 } }), /limits.loopTurns/);
  assert.match(await output("x=x; while :; do x+=$x; done", { limits: { memory: 1 << 20 } }), /limits.memory/);
});

test("recursion goes as deep as in Go, and past that ends cleanly", async () => {
  using bash = new Bash({ limits: { depth: 10_000 } });
  const nested = (open, middle, close, n = 9000) => open.repeat(n) + middle + close.repeat(n);
  for (const script of [
    "f() { if (($1)); then f $(($1 - 1)); else echo 1; fi; }; f 9000",
    `echo $((${nested("(", "1", ")", 3000)}))`,
    nested("{ ", "echo 1;", " };", 3000),
    "awk 'function f(n) { return n ? f(n - 1) : 1 } BEGIN { print f(9000) }'",
    "jq -n 'def f: if . > 0 then (. - 1 | f) * 1 else 1 end; 9000 | f'",
  ]) {
    for (let run = 0; run < 2; run++) assert.equal((await bash.execute(script)).stdout, "1\n", script.slice(0, 60));
  }
  for (const script of ["f() { f; }; f", "f() { eval f; }; f", "echo . ./s >s; . ./s", nested("( ", ":", " )", 20_000), "awk 'function f() { f() } BEGIN { f() }'"]) {
    assert.match(bash.executeSync(script).stderr, /limit of .* exceeded|nest too deeply/, script.slice(0, 60));
  }
  assert.equal(bash.executeSync("echo ok").stdout, "ok\n");
});

test("close ends a call, and later ones fail", async () => {
  const bash = new Bash();
  const running = bash.execute(spin);
  bash.close();
  assert.equal((await running).error.code, "CLOSED");
  await assert.rejects(bash.execute("true"), { code: "CLOSED" });
});

test("an interactive shell has a prompt, completion, and jobs that outlive a call", async () => {
  using bash = new Bash({ interactive: true, files: { "notes.txt": "" } });
  const late = Promise.withResolvers();
  await bash.executeWithOutput("PS1='\\u> '; mkfifo p; cat p &", ({ text }) => text === "late\n" && late.resolve());
  await bash.execute("echo late >p");
  await late.promise;
  assert.equal(await bash.prompt(), "user> ");
  assert.equal(await bash.incomplete("if true; then\n"), true);
  assert.deepEqual(await bash.complete("echo é no"), { before: "echo é ", words: ["notes.txt"] });
});

test("a process waits for a sleeping script, exits after it, and gains no globals", () => {
  const program = `
    import { Bash, init } from ${JSON.stringify(import.meta.resolve("../dist/index.js"))};
    await init();
    const { stdout } = await new Bash({ limits: { timeMs: 1e9 } }).execute("sleep 0.05; echo woke");
    console.log(stdout.trim(), typeof globalThis.Go);`;
  assert.equal(String(execFileSync(process.execPath, ["--input-type=module", "-e", program], { timeout: 60_000 })), "woke undefined\n");
});
