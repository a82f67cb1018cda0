import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Bash } from "../dist/index.js";
import { output } from "./support.js";

const customBuiltins = {
  show: ({ name, args, env, cwd }) => `${name} ${args.join("|")} ${env.V} ${cwd}\n`,
  upper: { readsStdin: true, run: ({ stdin }) => stdin.textSync().toUpperCase() },
  undeclared: ({ stdin }) => stdin.textSync(),
  slow: async ({ stdin }) => sleep(1, await stdin.bytes()),
  status: () => ({ stdout: Uint8Array.of(65, 10), stderr: "e\n", exitCode: 7 }),
  thrower: () => {
    throw new Error("boom");
  },
  rejecter: () => Promise.reject("plain"),
  mistyped: () => ({ exit: 1 }),
  swap: ({ fs, args }) => fs.write(args[1], fs.readText(args[0]).toUpperCase()),
  nested: () => new Bash().executeSync("echo inner").stdout,
  never: () => new Promise(() => {}),
};

for (const [script, expected] of [
  ["cd /tmp; V=a=b show 1 '2 3'", "show 1|2 3 a=b /tmp\n"],
  ["echo a | upper | slow | slow", "A\n"],
  ["seq 200000 | upper | slow | tail -n 1", "200000\n"],
  ["printf '1\\n2\\n' | while read -r n; do V=$n show; done", "show  1 /home/user\nshow  2 /home/user\n"],
  ["echo x | V=v xargs show", "show x v /home/user\n"],
  ["status; echo $?", "A\n7\ne\n"],
  ["thrower; echo $?; rejecter; echo $?", "1\n1\nthrower: boom\nrejecter: plain\n"],
  ["mistyped", 'mistyped: the result has no "exit"; it takes stdout, stderr, exitCode\n'],
  ["cd /tmp; echo a >in; swap in out; cat /tmp/out; swap none x", "A\nswap: read none: No such file or directory\n"],
  ["nested", "inner\n"],
  ["timeout 0.01 never; echo $?", "124\n"],
  ["echo a | slow | upper", "A\n"],
  ["undeclared", "undeclared: to read stdin synchronously, define the command as { readsStdin: true, run }\n"],
]) {
  test(script, async () => assert.equal(await output(script, { customBuiltins }), expected));
}

test("synchronous commands run under executeSync", () => {
  using bash = new Bash({ customBuiltins });
  assert.equal(bash.executeSync("yes a | head -n 300000 | upper | upper | upper | uniq >f; swap f g; cat g").stdout, "A\n");
});

test("the file helpers", async () => {
  using bash = new Bash({ cwd: "/w" });
  const { fs } = bash;
  fs.write("d/a", "x");
  await fs.promises.append("d/a", Uint8Array.of(255));
  fs.chmod("d/a", 0o600);
  fs.rename("d/a", "d/b");
  fs.symlink("b", "d/l");
  assert.deepEqual(fs.readBytes("/w/d/l"), Uint8Array.of(120, 255));
  assert.deepEqual(fs.readDir("d"), [{ name: "b", type: "file" }, { name: "l", type: "symlink" }]);
  assert.partialDeepStrictEqual(fs.stat("d/b"), { type: "file", size: 2, mode: 0o600 });
  assert.equal(fs.readLink("d/l"), "b");
  assert.throws(() => fs.remove("d"), { code: "ENOTEMPTY" });
  assert.throws(() => fs.write("/etc/x", ""), { code: "EACCES" });
  fs.remove("d", { recursive: true });
  assert.equal(fs.exists("d"), false);
  await assert.rejects(fs.promises.readText("d"), { code: "ENOENT" });
});
