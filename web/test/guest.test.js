import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { Bash, init, loadGuest } from "../dist/index.js";
import { output } from "./support.js";

test("the guest is fetched on first use, and again after a failure", async () => {
  const answers = [() => Promise.reject(new Error("offline")), () => new Response("<html>"), () => readFile(new URL("../dist/coreutils.wasm.zst", import.meta.url))];
  await init({ guest: () => answers.shift()() });
  assert.equal(await output("seq 2 | sort -r"), "2\n1\n");
  assert.equal(await output("factor 6"), "factor: offline\n");
  assert.match(await output("factor 6"), /not that file/);
  assert.throws(() => new Bash().executeSync("factor 6"), /loadGuest/);
  await loadGuest();
  assert.equal(new Bash().executeSync("factor 6").stdout, "6: 2 3\n");
});

for (const [script, expected, limits] of [
  ["seq 50000 | base32 | base32 -d | coreutils nl -w1 | tail -n 1", "50000\t50000\n"],
  ["yes | coreutils nl -w1 | head -n 1", "1\ty\n"],
  ["{ sleep 0.01; echo a; } | coreutils nl -w1", "1\ta\n"],
  ["seq 4 | csplit -s - /3/; cat xx01; seq 2 | split -l1 --filter='coreutils nl -w1'", "3\n4\n1\t1\n1\t2\n"],
  ["echo secret | coreutils nl >/dev/null; coreutils nl -w1 none; echo a | coreutils nl -w1", "1\ta\nnl: none: No such file or directory\n"],
  ["for i in {1..60}; do seq $i | coreutils nl -w1 -s: | tail -n 1; coreutils nl none; done 2>/dev/null | tail -n 1", "60:60\n", { guestMemory: 1 << 20 }],
  ["yes | tr -d '\\n' | coreutils nl; echo $?", "134\nnl: guest memory limit of 8 MiB exceeded (raise it with limits.guestMemory)\n", { guestMemory: 8 << 20 }],
  ["yes | coreutils nl >/dev/null", "bash: time limit of 300ms exceeded (raise it with limits.timeMs)\n", { timeMs: 300 }],
  ["base32 /dev/zero >/dev/null 2>&1; echo $?", "124\n", { guestTimeMs: 50 }],
]) {
  test(script, async () => assert.equal(await output(script, { limits }), expected));
}

test("an edge runtime passes a compiled module, cannot compile, and has a clock that stands still", () => {
  const program = `
    import { readFileSync } from "node:fs";
    const dist = ${JSON.stringify(import.meta.resolve("../dist/"))};
    const module = new WebAssembly.Module(readFileSync(new URL("whelk.wasm", dist)));
    WebAssembly.compile = () => Promise.reject(new Error("not allowed"));
    performance.now = () => 1;
    const { Bash, init } = await import(dist + "index.js");
    await init({ module });
    const bash = new Bash();
    const { stdout } = await bash.execute("factor 6");
    const { exitCode } = await bash.execute("while :; do :; done", { signal: AbortSignal.timeout(20) });
    process.stdout.write(stdout + exitCode);
    process.exit();`;
  assert.equal(String(execFileSync(process.execPath, ["--input-type=module", "-e", program], { timeout: 60_000 })), "6: 2 3\n130");
});
