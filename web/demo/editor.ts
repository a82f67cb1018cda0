import type { Terminal } from "@xterm/xterm";
import type { Bash } from "../dist/index.js";

// eslint-disable-next-line no-control-regex -- keys are control sequences
const keyPattern = /\x1b(?:\[[0-9;]*[A-Za-z~]|O.|[^[O])|\r\n|[^]/gu;

/** Reads lines at a prompt, with a history and completion. Keys typed while a command runs wait their turn. */
export class LineEditor {
  readonly #terminal: Terminal;
  readonly #bash: Pick<Bash, "complete">;
  readonly #history: string[] = [];
  #keys: string[] = [];
  #arrived = Promise.withResolvers<void>();
  #before: string[] = [];
  #after: string[] = [];
  /** How many rows the cursor is below the prompt. */
  #row = 0;

  constructor(terminal: Terminal, bash: Pick<Bash, "complete">) {
    this.#terminal = terminal;
    this.#bash = bash;
  }

  type(text: string): void {
    this.#keys = this.#keys.concat(text.match(keyPattern) ?? []);
    this.#arrived.resolve();
  }

  discardKeys(): void {
    this.#keys = [];
  }

  /** Gives undefined on Ctrl-C. */
  async read(prompt: string): Promise<string | undefined> {
    let recalled = this.#history.length;
    const recall = (index: number): void => {
      if (index < 0 || index > this.#history.length) return;
      [this.#before, this.#after] = [[...(this.#history[(recalled = index)] ?? "")], []];
    };
    await this.#write("");
    if (this.#terminal.buffer.active.cursorX > 0) await this.#write("\n");
    [this.#before, this.#after, this.#row] = [[], [], 0];
    for (;;) {
      if (this.#keys.length === 0) await this.#draw(prompt);
      while (this.#keys.length === 0) await (this.#arrived = Promise.withResolvers()).promise;
      const key = this.#keys.shift() ?? "";
      if (["\r", "\n", "\r\n", "\x03"].includes(key)) {
        const line = await this.#leave(prompt, key === "\x03" ? "^C" : "");
        if (key === "\x03") return undefined;
        if (line.trim() && line !== this.#history.at(-1)) this.#history.push(line);
        return line;
      }
      if (key === "\x1b[A") recall(recalled - 1);
      else if (key === "\x1b[B") recall(recalled + 1);
      else if (key === "\t") await this.#complete(prompt);
      else this.#edit(key);
    }
  }

  #edit(key: string): void {
    const [before, after] = [this.#before, this.#after];
    switch (key) {
      case "\x7f":
        return void before.pop();
      case "\x1b[3~":
      case "\x04":
        return void after.shift();
      case "\x1b[D":
        return void after.unshift(...before.splice(-1));
      case "\x1b[C":
        return void before.push(...after.splice(0, 1));
      case "\x1b[H":
      case "\x01":
        return void after.unshift(...before.splice(0));
      case "\x1b[F":
      case "\x05":
        return void before.push(...after.splice(0));
      case "\x15":
        return void before.splice(0);
      case "\x0b":
        return void after.splice(0);
      case "\x17":
        return void (this.#before = [...before.join("").replace(/\S*\s*$/, "")]);
      case "\x0c":
        this.#row = 0;
        return this.#terminal.write("\x1b[2J\x1b[H");
      default:
        if (key >= " ") before.push(key);
    }
  }

  async #complete(prompt: string): Promise<void> {
    const typed = this.#before.join("");
    const { before, words } = await this.#bash.complete(typed);
    let common = words[0];
    if (common === undefined) return;
    for (const word of words) while (!word.startsWith(common)) common = common.slice(0, -1);
    const line = before + common + (words.length === 1 && !common.endsWith("/") ? " " : "");
    if (line.length > typed.length) {
      this.#before = [...line];
    } else {
      const kept: [string[], string[]] = [[...this.#before], [...this.#after]];
      await this.#leave(prompt, `\n${words.join("  ")}`);
      [this.#before, this.#after] = kept;
    }
  }

  /** Moves below the line, and returns it. */
  async #leave(prompt: string, mark: string): Promise<string> {
    this.#before.push(...this.#after.splice(0));
    await this.#draw(prompt);
    await this.#write(`${mark}\n`);
    this.#row = 0;
    return this.#before.join("");
  }

  /** Asks the terminal where the text has wrapped, as it knows the width of each character. */
  async #draw(prompt: string): Promise<void> {
    const buffer = this.#terminal.buffer.active;
    const row = (): number => buffer.baseY + buffer.cursorY;
    const up = (rows: number): string => (rows > 0 ? `\x1b[${rows}A` : "");
    await this.#write(`${up(this.#row)}\r\x1b[J`);
    const first = row();
    await this.#write(`${prompt}${this.#before.join("")} \b`);
    const [cursorRow, column] = [row(), buffer.cursorX];
    this.#row = cursorRow - first;
    if (this.#after.length === 0) return;
    await this.#write(this.#after.join(""));
    await this.#write(`${up(row() - cursorRow)}\x1b[${column + 1}G`);
  }

  #write(text: string): Promise<void> {
    return new Promise((resolve) => this.#terminal.write(text, resolve));
  }
}
