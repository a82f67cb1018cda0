import { FitAddon } from "@xterm/addon-fit";
import { Terminal } from "@xterm/xterm";
import { Bash, init } from "../dist/index.js";
import { LineEditor } from "./editor.ts";
import { byId, element, showPanels } from "./panels.ts";
import { examples, files, projectDir } from "./project.ts";

/** How much output may wait to be drawn before the script is held back. */
const maxBacklog = 64 << 10;

const status = byId("status");
const stop = byId("stop") as HTMLButtonElement;
const terminal = openTerminal();
let running: AbortController | undefined;

function openTerminal(): Terminal {
  const style = getComputedStyle(document.documentElement);
  const opened = new Terminal({
    convertEol: true,
    cursorBlink: true,
    fontFamily: style.getPropertyValue("--mono"),
    fontSize: innerWidth < 600 ? 12 : 14,
    theme: { background: style.getPropertyValue("--screen"), foreground: style.getPropertyValue("--text") },
  });
  const fit = new FitAddon();
  opened.loadAddon(fit);
  opened.open(byId("terminal"));
  new ResizeObserver(() => fit.fit()).observe(byId("terminal"));
  return opened;
}

async function run(bash: Bash, script: string): Promise<void> {
  running = new AbortController();
  [status.textContent, stop.disabled] = ["Running…", false];
  const started = performance.now();
  let backlog = 0;
  const show = ({ bytes }: { bytes: Uint8Array }): Promise<void> | void => {
    if ((backlog += bytes.length) < maxBacklog) return terminal.write(bytes);
    backlog = 0;
    return new Promise((resolve) => terminal.write(bytes, resolve));
  };
  const { exitCode } = await bash.executeWithOutput(script, show, {
    signal: running.signal,
    env: { COLUMNS: String(terminal.cols), LINES: String(terminal.rows) },
  });
  if (running.signal.aborted) terminal.write("^C\n");
  running = undefined;
  [status.textContent, stop.disabled] = [`Status ${exitCode} in ${Math.round(performance.now() - started)} ms`, true];
}

async function readScript(bash: Bash, editor: LineEditor): Promise<string> {
  let script = "";
  do {
    const line = await editor.read(await bash.prompt(script !== ""));
    if (line === undefined) return "";
    script += `${line}\n`;
  } while (await bash.incomplete(script));
  return script;
}

/** A file's name may hold anything, even keys of the editor. */
function quote(text: string): string {
  const bash = new Bash();
  const { stdout } = bash.executeSync('printf %q "$1"', { args: [text] });
  bash.close();
  return stdout;
}

async function main(): Promise<never> {
  await init();
  const bash = new Bash({ cwd: projectDir, hostname: "whelk", files, interactive: true, env: { TERM: "xterm-256color" } });
  bash.executeSync(String.raw`PS1='\[\e[33m\]\w\[\e[0m\] \$ '; alias ls='ls --color=auto'`);
  const editor = new LineEditor(terminal, bash);
  const interrupt = (): void => {
    editor.discardKeys();
    running?.abort();
  };
  const enter = (line: string): void => {
    interrupt();
    editor.type(`\x05\x15${line}\r`);
    terminal.focus();
  };
  const open = (path: string): void => enter(`cat ${quote(`${projectDir}/${path}`)}`);
  terminal.onData((keys) => (running && keys === "\x03" ? interrupt() : editor.type(keys)));
  stop.addEventListener("click", interrupt);
  for (const [label, line] of Object.entries(examples)) {
    const button = Object.assign(element("button", label), { title: line });
    button.addEventListener("click", () => enter(line));
    stop.before(button);
  }
  terminal.write("Type a command, or pick an example.\n");
  terminal.focus();
  status.textContent = "Ready";
  for (;;) {
    await showPanels(bash, open);
    const script = await readScript(bash, editor);
    if (script.trim()) await run(bash, script);
  }
}

main().catch((error: unknown) => (status.textContent = `The shell has stopped: ${String(error)}`));
