// Times whelk beside its rivals in one process. A row counts only where their outputs equal whelk's.
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { Bash, init } from "../dist/index.js";

const usage = `Usage: node scripts/bench.ts [--runs N] [--only PREFIX] RIVALS WORKLOADS DATA
  RIVALS     a directory in which @everruns/bashkit-wasm and just-bash are installed
  WORKLOADS  a directory of scripts, named *.sh
  DATA       the text files that they start among`;

type Files = Record<string, string>;
type Maker = (files: Files, timeMs: number) => Shell;
interface Shell {
  run(script: string): Promise<{ stdout: string }>;
  free?(): void;
}
interface Bashkit {
  initBashkit(wasm: Uint8Array): Promise<unknown>;
  Bash: new (options: object) => { execute: Shell["run"]; free(): void };
}
interface JustBash {
  Bash: new (options: object) => { exec: Shell["run"] };
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { runs: { type: "string", default: "3" }, only: { type: "string", default: "" } } });
const [rivals, workloads, data] = positionals;
const runs = Number(values.runs);
if (!rivals || !workloads || !data || !(runs >= 1)) {
  console.error(usage);
  process.exit(2);
}

/** The time limit of a run, in ms. A rival gets less once the other has given the right output. */
const patience = 120_000;
/** A run that takes longer is not repeated. */
const longRun = 1500;
const cwd = "/home/user/data";
const rival = (name: string): string => createRequire(resolve(rivals, "package.json")).resolve(name);
const files: Files = Object.fromEntries(
  readdirSync(data, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => [`${cwd}/${relative(data, path)}`, readFileSync(path, "utf8")]),
);

/** Each loads its package, and gives a maker of shells whose limits are out of the way. */
const loaders: Record<string, () => Promise<Maker>> = {
  async whelk() {
    await init();
    return (files, timeMs) => {
      const bash = new Bash({ cwd, files, limits: { timeMs } });
      return { run: (script) => bash.execute(script), free: () => bash.close() };
    };
  },
  async bashkit() {
    const entry = rival("@everruns/bashkit-wasm");
    const bashkit = (await import(pathToFileURL(entry).href)) as Bashkit;
    await bashkit.initBashkit(readFileSync(join(entry, "../bashkit_wasm_bg.wasm")));
    return (files, timeMs) => {
      const bash = new bashkit.Bash({ cwd, files, profile: "interactive", maxCommands: 1e9, maxLoopIterations: 1e9, timeoutMs: timeMs, maxMemory: 1e9 });
      return { run: (script) => bash.execute(script), free: () => bash.free() };
    };
  },
  async "just-bash"() {
    const justBash = (await import(pathToFileURL(rival("just-bash")).href)) as JustBash;
    const limits = ["CommandCount", "LoopIterations", "AwkIterations", "SedIterations", "JqIterations", "WorkUnits", "BraceExpansionResults", "ArrayElements", "GlobOperations"];
    const executionLimits = Object.fromEntries(limits.map((name) => [`max${name}`, 1e9]));
    return (files, timeMs) => {
      const bash = new justBash.Bash({ cwd, files, executionLimits: { ...executionLimits, maxExecutionTimeMs: timeMs } });
      return { run: (script) => bash.exec(script) };
    };
  },
};

/** The processor time of this thread in ms, which other programs disturb less than they do the clock. */
function threadTime(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1000;
}

async function time(make: Maker, script: string, limit: number): Promise<{ ms: number; elapsed: number; stdout: string | undefined }> {
  const shell = make(files, limit);
  const [start, startTime] = [performance.now(), threadTime()];
  const result = await shell.run(script).catch(() => undefined);
  const timing = { ms: threadTime() - startTime, elapsed: performance.now() - start, stdout: result?.stdout };
  shell.free?.();
  return timing;
}

const makers = new Map<string, Maker>();
for (const [name, load] of Object.entries(loaders)) {
  const start = threadTime();
  const make = await load();
  await make({}, patience).run("echo hi");
  console.log(`${name}: ${Math.round(threadTime() - start)} ms from loading to the first result`);
  makers.set(name, make);
}

const speedups: number[] = [];
for (const file of readdirSync(workloads).filter((name) => name.startsWith(values.only) && name.endsWith(".sh"))) {
  const script = readFileSync(join(workloads, file), "utf8");
  const best = new Map([...makers.keys()].map((name) => [name, Infinity]));
  const stopped = new Set<string>();
  let expected: string | undefined;
  let limit = patience;
  for (let run = 0; run < runs; run++) {
    for (const [name, make] of makers) {
      const fastest = best.get(name);
      if (fastest === undefined || (run > 0 && fastest > longRun)) continue;
      const allowed = run === 0 ? limit : patience;
      const { ms, elapsed, stdout } = await time(make, script, allowed);
      if (name === "whelk") expected ??= stdout;
      if (stdout && stdout === expected) {
        best.set(name, Math.min(ms, fastest));
        if (name !== "whelk") limit = Math.min(Math.ceil(1.5 * elapsed) + 10_000, limit);
      } else {
        best.delete(name);
        if (elapsed >= allowed) stopped.add(name);
      }
    }
  }
  const speedup = Math.min(...[...best].filter(([name]) => name !== "whelk").map(([, ms]) => ms)) / (best.get("whelk") ?? NaN);
  if (Number.isFinite(speedup)) speedups.push(speedup);
  const cells = [...makers.keys()].map((name) => `${name} ${(best.get(name)?.toFixed(1) ?? (stopped.has(name) ? "stopped" : "differs")).padStart(8)}`);
  console.log(`${basename(file, ".sh").padEnd(22)} ${cells.join("  ")}  ${Number.isFinite(speedup) ? `${speedup.toFixed(1)}x` : "not counted"}`);
}
const mean = Math.exp(speedups.reduce((sum, speedup) => sum + Math.log(speedup), 0) / speedups.length);
console.log(`${mean.toFixed(1)}x the faster rival, by geometric mean of ${speedups.length} workloads; times are the best of up to ${runs}, in ms of the thread`);
