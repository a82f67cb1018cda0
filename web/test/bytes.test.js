// Holds scripts/bytes.wat to JavaScript's answers, at every length and place around its blocks of 16.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Bash } from "../dist/index.js";
import "./support.js";

const lines = [];
for (let length = 1; length <= 50; length++) {
  for (let at = length - 1; at >= 0; at--) {
    for (const odd of ["\xff", ":"]) lines.push("m".repeat(at) + odd + "m".repeat(length - at - 1));
  }
}
const join = (all) => all.map((line) => `${line}\n`).join("");
const run = (script) => Buffer.from(new Bash().executeSync(script, { stdin: Buffer.from(join(lines), "latin1"), env: { LC_ALL: "C" } }).stdoutBytes).toString("latin1");

test("comparing", () => {
  const expected = lines.slice(1).map((line, i) => (lines[i] < line ? 0 : 1));
  assert.equal(run('read -r a; while read -r b; do [[ $a < $b ]]; echo $?; a=$b; done'), join(expected));
  assert.equal(run("sort"), join(lines.toSorted()));
});

test("searching", () => assert.equal(run('while read -r l; do echo "${l%%:*}"; done'), join(lines.map((line) => line.split(":")[0]))));

test("counting", () => {
  assert.equal(run("grep -an :m | cut -d: -f1"), join(lines.flatMap((line, i) => (line.includes(":m") ? [i + 1] : []))));
});
