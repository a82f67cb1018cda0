// node driver.ts bashkit|just-bash SCRIPT: times one script among the files of this directory that it names.
import { createHash } from "node:crypto";
import { globSync, readFileSync, statSync } from "node:fs";

type Run = (script: string) => Promise<{ stdout: string }>;

const [rival, script = ""] = process.argv.slice(2);
const cwd = "/home/user";
const env = { LC_ALL: "C.UTF-8" };
const many = 2 ** 31 - 1;

const files: Record<string, string> = { [`${cwd}/.keep`]: "" };
for (const name of globSync("**")) {
  if (script.includes(name.split("/")[0] ?? name) && statSync(name).isFile()) files[`${cwd}/${name}`] = readFileSync(name, "utf8");
}

async function bashkit(): Promise<Run> {
  const { Bash } = await import("@everruns/bashkit");
  const limits = { maxCommands: many, maxLoopIterations: many, maxTotalLoopIterations: many, maxInputBytes: many, maxMemory: many, timeoutMs: many };
  const shell = new Bash({ cwd, env, files, ...limits });
  return (text) => shell.execute(text);
}

async function justBash(): Promise<Run> {
  const { Bash } = await import("just-bash");
  const names = `CommandCount LoopIterations AwkIterations SedIterations JqIterations QueryElements WorkUnits TraversalEntries TraversalWork
    LiveBytes InputBytes GlobOperations StringLength ArrayElements BraceExpansionResults OutputSize`.split(/\s+/);
  const shell = new Bash({ cwd, env, files, executionLimits: Object.fromEntries(names.map((name) => [`max${name}`, many])) });
  return (text) => shell.exec(text);
}

// A short job runs again, so that the engine has compiled it.
let millis = Infinity;
let sha256 = "";
for (let spent = 0, runs = 0; spent < 500 && runs < 3; runs++) {
  const run = await (rival === "bashkit" ? bashkit() : justBash());
  const start = performance.now();
  const { stdout } = await run(script);
  const took = performance.now() - start;
  [millis, spent, sha256] = [Math.min(millis, took), spent + took, createHash("sha256").update(stdout).digest("hex")];
}
console.log(JSON.stringify({ sha256, millis }));
