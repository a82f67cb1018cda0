import type { Failure, WhelkError } from "./errors.ts";
import { errorOf } from "./runtime.ts";
import { toText } from "./values.ts";

export interface ExecResult {
  /** The output as UTF-8 text. It is empty if it was streamed. */
  stdout: string;
  stderr: string;
  stdoutBytes: Uint8Array;
  stderrBytes: Uint8Array;
  /** The script's status; or 124 for the time limit, 137 for another limit and 130 if cancelled. */
  exitCode: number;
  /** Whether the script ended by `exit`, `set -e`, a fatal error or a signal. */
  exited: boolean;
  /** Why the call was cut short: `LIMIT`, `CANCELLED` or `CLOSED`. */
  error: WhelkError | undefined;
  /** What the script asked for and this shell lacks, even if it hid the message. */
  unsupported: { command: string; feature: string }[];
  /** The limits that failed single commands. */
  limits: { command: string; message: string }[];
}

export interface OutputChunk {
  stream: "stdout" | "stderr";
  /** The text so far decoded. A character that is split between chunks comes with the later one. */
  text: string;
  bytes: Uint8Array;
}

/** What a script may do, on any of its branches. */
export interface Analysis {
  commands: { name: string; args: string[]; dynamic: number[]; via: string[]; line: number }[];
  reads: string[];
  writes: string[];
  /** Whether it may do more than is listed. `doubts` says why. */
  opaque: boolean;
  doubts: { about: "commands" | "files"; reason: string; line: number }[];
}

export interface Change {
  kind: "created" | "modified" | "renamed" | "removed";
  /** Relative to the directory asked about. A directory's ends in a slash. */
  path: string;
  /** The old path of a file that was renamed. */
  from?: string;
}

export type RawResult = Omit<ExecResult, "stdout" | "stderr" | "error"> & { error: Failure | null };

export function decodeResult(raw: RawResult): ExecResult {
  return { stdout: toText(raw.stdoutBytes), stderr: toText(raw.stderrBytes), ...raw, error: raw.error ? errorOf(raw.error) : undefined };
}

/** The result of a call that was cancelled before its script started. */
export function cancelledResult(): ExecResult {
  return decodeResult({
    stdoutBytes: new Uint8Array(),
    stderrBytes: new Uint8Array(),
    exitCode: 130,
    exited: false,
    error: { code: "CANCELLED", message: "the call was cancelled" },
    unsupported: [],
    limits: [],
  });
}
