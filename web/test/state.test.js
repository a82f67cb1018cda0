import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { analyze, Bash } from "../dist/index.js";
import "./support.js";

test("analyze", () => {
  assert.partialDeepStrictEqual(analyze("sort in >out"), { commands: [{ name: "sort", args: ["in"] }], reads: ["in"], writes: ["out"], opaque: false });
  assert.equal(new Bash().analyze('eval "$x"').opaque, true);
  assert.throws(() => analyze("if"), /syntax error/);
});

test("the change set", async () => {
  using bash = new Bash({ files: { a: "1\n", b: "moved\n" } });
  await bash.execute("echo 2 >a; mv b c");
  assert.deepEqual(await bash.changes(), [{ kind: "modified", path: "a" }, { kind: "renamed", path: "c", from: "b" }]);
  assert.match((await bash.diff()).text, /^-1\n\+2$/m);
});

test("a snapshot restores state, and says what is missing", async () => {
  const store = new Map();
  const options = { customBuiltins: { mine: () => "mine\n" } };
  using bash = new Bash(options);
  await bash.execute("x=1; f() { mine; }; echo data >file");
  const id = await bash.commit(store);
  using restored = await Bash.checkout(store, id, options);
  assert.equal(restored.executeSync("echo $x; f; cat file").stdout, "1\nmine\ndata\n");
  await assert.rejects(Bash.checkout(store, id), { code: "MISSING", message: /mine/ });
  await assert.rejects(Bash.checkout(new Map(), id), /no such object/);
});

test("snapshots pass between Go and JavaScript", async () => {
  using dir = mkdtempDisposableSync(`${tmpdir()}/whelk-`);
  const file = (id) => `${dir.path}/${id}`;
  const store = { get: async (id) => readFileSync(file(id)), set: async (id, data) => writeFileSync(file(id), data) };
  using bash = new Bash();
  await bash.execute("a=(from js); echo js >file");
  const args = ["run", "./testdata/relay", dir.path, await bash.commit(store), 'a+=(go); echo "${a[@]}" >>file'];
  const id = execFileSync("go", args, { cwd: import.meta.dirname, encoding: "utf8" }).trim();
  using back = await Bash.checkout(store, id);
  assert.equal(back.executeSync("cat file; echo ${#a[@]}").stdout, "js\nfrom js go\n3\n");
});
