import assert from "node:assert/strict";
import * as disk from "node:fs/promises";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { Bash } from "../dist/index.js";
import { delayed, fail, mapFileSystem, output } from "./support.js";

const typeOf = (entry) => (entry.isDirectory() ? "directory" : entry.isSymbolicLink() ? "symlink" : "file");

async function diskFileSystem(t) {
  const root = await disk.mkdtemp(`${tmpdir()}/whelk-`);
  t.after(() => disk.rm(root, { recursive: true }));
  return {
    read: (path) => disk.readFile(root + path),
    write: (path, data) => disk.writeFile(root + path, data),
    append: (path, data) => disk.appendFile(root + path, data),
    mkdir: (path) => disk.mkdir(root + path),
    remove: (path) => disk.rm(root + path, { recursive: true }),
    stat: (path) => disk.lstat(root + path).then((s) => ({ type: typeOf(s), size: s.size, mode: s.mode, mtimeMs: s.mtimeMs })),
    readDir: async (path) => (await disk.readdir(root + path, { withFileTypes: true })).map((e) => ({ name: e.name, type: typeOf(e) })),
    exists: (path) => disk.lstat(root + path).then(Boolean, () => false),
    rename: (from, to) => disk.rename(root + from, root + to),
    chmod: (path, mode) => disk.chmod(root + path, mode),
    symlink: (target, path) => disk.symlink(target, root + path),
    readLink: (path) => disk.readlink(root + path),
  };
}

const hosts = {
  sync: () => mapFileSystem(),
  async: () => delayed(mapFileSystem()),
  copying: () => {
    const fs = mapFileSystem();
    return { ...fs, copy: (from, to) => fs.write(to, fs.read(from)) };
  },
  disk: diskFileSystem,
};

const scripts = [
  "echo a >f; echo b >>f; cp f g; mv g h; cat h; ls; echo c >f; cat f",
  "mkdir -p a/b; echo 'echo ran' >a/b/s; ./a/b/s; chmod +x a/b/s; mv a c; c/b/s; find . -printf '%p %m\\n'",
  "mkdir d e; >d/f; >e/g; rmdir d; mkdir d; mv -T d e; cat d; echo >d/f/x; echo >no/x; rm -r d; ls",
  "echo old >f; exec 3<f; rm f; echo new >f; cat <&3; cat f",
  "exec 3>f; echo 1 >&3; cat f; mv f g; echo 2 >&3; cat g; ls",
  "echo abcdef >f; printf X 1<>f; cat f; truncate -s 3 f; truncate -s 5 f; cat -v f; set -C; echo >f",
  "seq 30000 >f; sed -i s/1/x/ f; tail -n 1 f; sort f | md5sum; head -c 3 /dev/zero | wc -c; echo >/dev/null",
  "for i in 1 2 3 4; do echo $i >>f & done; wait; sort f",
  "(umask 077; >f; mkdir d); stat -c %a f d; touch -d 2001-02-03 f; date -r f +%F; chmod 0 f; cat f",
];

for (const [name, create] of Object.entries(hosts)) {
  test(`a ${name} filesystem behaves as memory does`, async (t) => {
    for (const script of scripts) {
      assert.equal(await output(script, { fs: await create(t), cwd: "/w" }), await output(script, { cwd: "/w" }), script);
    }
  });
}

test("files reach the host, its changes show, and descriptors last between calls", async () => {
  const entries = new Map();
  using bash = new Bash({ fs: delayed(mapFileSystem(entries)), files: { seed: "s\n" } });
  await bash.execute("exec 3>log");
  entries.set("/home/user/theirs", new TextEncoder().encode("t\n"));
  await bash.execute("cat seed theirs >&3");
  assert.equal(new TextDecoder().decode(entries.get("/home/user/log")), "s\nt\n");
  assert.equal(await bash.fs.promises.readText("seed"), "s\n");
  assert.throws(() => bash.executeSync("cat seed"), /filesystem's asynchronous stat/);
});

test("a synchronous filesystem serves executeSync", () => {
  using bash = new Bash({ fs: mapFileSystem() });
  assert.equal(bash.executeSync("echo a >f; cat f").stdout, bash.fs.readText("f"));
  assert.equal(bash.fs.readText("f"), "a\n");
});

test("links need symlink", async (t) => {
  const script = "echo a >f; ln -s f l && cat l";
  assert.match(await output(script, { fs: mapFileSystem() }), /Function not implemented/);
  assert.equal(await output(script, { fs: await diskFileSystem(t) }), "a\n");
});

test("errors go by their code, and their text stays with the host", async () => {
  const refusing = (error) => ({ ...mapFileSystem(), write: () => Promise.reject(error) });
  assert.match(await output("echo >f", { fs: refusing(fail("ENOSPC")) }), /f: No space left on device\n$/);
  assert.match(await output("echo >f", { fs: refusing(new Error("secret")) }), /f: Input\/output error\n$/);
  await assert.rejects(output("true", { fs: { ...mapFileSystem(), mkdir: () => Promise.reject(fail("EROFS")) } }), { code: "EROFS" });
});

test("a file is bounded, and a host that never answers does not outlast the time limit", async () => {
  assert.match(await output("truncate -s 1T f", { fs: mapFileSystem() }), /File too large/);
  const fs = { ...mapFileSystem(), read: () => new Promise(() => {}) };
  assert.match(await output("echo a >f; cat f", { fs, limits: { timeMs: 200 } }), /time limit/);
});
