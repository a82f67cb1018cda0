// Installs the packed package in an empty project, and runs the documentation's examples there.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempDisposableSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { build, createServer } from "vite";
import { launch, serve } from "./support.js";

const web = join(import.meta.dirname, "../..");

/** An example prints what the comment after each console.log says. */
const examplesOf = (file) =>
  [...readFileSync(join(web, file), "utf8").matchAll(/^```ts\n([^]*?)^```/gm)].map(([, code]) => ({
    code,
    expected: [...code.matchAll(/console\.log\(.*; \/\/ (.*)/g)].map(([, line]) => line),
  }));

test("the packed package", async (t) => {
  const project = mkdtempDisposableSync(join(tmpdir(), "whelk-"));
  t.after(() => project.remove());
  const root = project.path;
  const run = (program, ...args) => execFileSync(program, args, { cwd: root, encoding: "utf8", env: { ...process.env, NO_COLOR: "1" } });
  const write = (name, text) => writeFileSync(join(root, name), text);

  write("package.json", '{ "type": "module" }');
  run("npm", "install", "--offline", "--no-audit", run("npm", "pack", "--ignore-scripts", "--silent", web).trim());
  const examples = [...examplesOf("README.md"), ...examplesOf("../docs/javascript.md")];
  const names = examples.map((_, i) => `example${i}.ts`);
  examples.forEach(({ code }, i) => write(names[i], code));
  write("index.html", '<script type="module" src="./main.js"></script>');
  write("main.js", `${names.map((name) => `await import("./${name}");`).join("\n")}\nconsole.log("end");`);
  const expected = [...examples.flatMap((example) => example.expected), "end"];
  assert.ok(expected.length > examples.length);

  await t.test("has types", () => {
    const check = (...files) => run(join(web, "node_modules/.bin/tsc"), "--noEmit", "--strict", "--module", "nodenext", "--target", "es2024", ...files);
    check(...names);
    write("wrong.ts", 'import { Bash } from "@whelk-sh/whelk"; new Bash({ cwd: 1 });');
    assert.throws(() => check("wrong.ts"), { stdout: /'number' is not assignable to type 'string'/ });
  });

  await t.test("runs in Node", () => assert.deepEqual(run(process.execPath, "main.js").trimEnd().split("\n"), expected));

  const browser = await launch(t);
  const logged = async (url) => {
    const page = await browser.newPage();
    const { promise, resolve, reject } = Promise.withResolvers();
    const lines = [];
    page.on("pageerror", reject);
    page.on("console", (message) => message.type() === "log" && lines.push(message.text()) && message.text() === "end" && resolve(lines));
    await Promise.all([page.goto(url), promise]);
    await page.close();
    return lines;
  };

  await t.test("runs in Vite's build", async (t) => {
    await build({ root, logLevel: "error" });
    assert.deepEqual(await logged((await serve(t, join(root, "dist"))).url), expected);
  });

  await t.test("runs in Vite's server", async (t) => {
    const server = await createServer({ root, logLevel: "error", server: { host: "127.0.0.1", port: 0 } });
    t.after(() => server.close());
    await server.listen();
    assert.deepEqual(await logged(server.resolvedUrls.local[0]), expected);
  });

  await t.test("runs in a worker, with no bundler", async (t) => {
    write("worker.html", `<script>const w = new Worker("worker.js", { type: "module" }); w.onmessage = (e) => console.log(e.data)</script>`);
    write("worker.js", `import { Bash, init } from "./node_modules/@whelk-sh/whelk/dist/index.js";
      await init();
      postMessage((await new Bash().execute("timeout 0.1 sh -c 'while :; do :; done'; factor $?")).stdout);
      postMessage("end");`);
    assert.deepEqual(await logged(`${(await serve(t, root)).url}worker.html`), ["124: 2 2 31\n", "end"]);
  });
});
