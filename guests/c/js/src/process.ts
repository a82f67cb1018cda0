import { EventEmitter } from "./events";
import { host, lacking, system } from "./host";
import { nextTick } from "./loop";
import { cwd } from "./path";
import { Readable, Writable } from "./streams";

const nanoseconds = (): bigint => BigInt(Math.round(performance.now() * 1e6));

function hrtime([seconds = 0, nanos = 0]: number[] = []): number[] {
  const since = nanoseconds() - BigInt(seconds) * 1_000_000_000n - BigInt(nanos);
  return [Number(since / 1_000_000_000n), Number(since % 1_000_000_000n)];
}

class Process extends EventEmitter {
  argv = [`/usr/bin/${host.args[0]}`];
  env = Object.fromEntries(host.environment.map((pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)]));
  exitCode: number | undefined;
  platform = "linux";
  arch = "wasm32";
  pid = 1;
  /** The release of Node.js whose behaviour is followed. */
  version = "v26.0.0";
  versions = { node: "26.0.0" };
  stdin = new Readable(() => 0, system("isatty", 0) === 1);
  stdout = new Writable(1);
  stderr = new Writable(2);
  cwd = cwd;
  nextTick = nextTick;
  hrtime = Object.assign(hrtime, { bigint: nanoseconds });
  uptime = (): number => performance.now() / 1000;
  #exiting = false;

  exit = (status = this.exitCode): never => {
    this.exitCode = status;
    if (!this.#exiting) {
      this.#exiting = true;
      this.emit("exit", status ?? 0);
    }
    return system<never>("exit", Number(this.exitCode ?? 0) & 255);
  };
}

export const process = lacking(new Process(), "process.", "chdir kill memoryUsage cpuUsage umask", "do it in the shell");
