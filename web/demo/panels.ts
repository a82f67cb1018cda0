import type { Bash, Files } from "../dist/index.js";
import { projectDir } from "./project.ts";

const maxFiles = 300;
const maxDiffLines = 2000;

export function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, text: string, className = ""): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

export const byId = (id: string): HTMLElement => document.getElementById(id) as HTMLElement;

function* walk(fs: Files, dir: string): Generator<string> {
  for (const { name, type } of fs.readDir(`${projectDir}/${dir}`)) {
    if (type === "directory") yield* walk(fs, `${dir}${name}/`);
    else yield dir + name;
  }
}

function lineClass(line: string): string {
  if (line.startsWith("diff ")) return "heading";
  if (/^(\+\+\+ |--- |@@)/.test(line)) return "faint";
  return { "+": "added", "-": "removed", " ": "" }[line.charAt(0)] ?? "faint";
}

async function fileRows(bash: Bash, open: (path: string) => void): Promise<HTMLElement[]> {
  const kinds = new Map((await bash.changes()).map(({ path, kind }) => [path, kind]));
  const paths = [...walk(bash.fs, "").take(maxFiles + 1)];
  const rows = paths.slice(0, maxFiles).map((path) => {
    const [row, button] = [element("li", ""), element("button", path)];
    button.addEventListener("click", () => open(path));
    row.append(button, element("span", kinds.get(path) ?? "", kinds.get(path)));
    return row;
  });
  return paths.length > maxFiles ? [...rows, element("li", `Only the first ${maxFiles} are shown.`, "faint")] : rows;
}

async function diffRows(bash: Bash): Promise<HTMLElement[]> {
  const { text } = await bash.diff();
  if (!text) return [element("span", "Nothing has changed yet.", "faint")];
  const lines = text.trimEnd().split("\n", maxDiffLines + 1);
  if (lines.length > maxDiffLines) lines[maxDiffLines] = `Only the first ${maxDiffLines} lines are shown.`;
  return lines.map((line) => element("span", `${line}\n`, lineClass(line)));
}

/** Shows the project's files and its diff. A script may have made either impossible to read. */
export async function showPanels(bash: Bash, open: (path: string) => void): Promise<void> {
  const failed = (error: unknown): HTMLElement[] => [element("span", String(error), "removed")];
  byId("files").replaceChildren(...(await fileRows(bash, open).catch(failed)));
  byId("diff").replaceChildren(...(await diffRows(bash).catch(failed)));
}
