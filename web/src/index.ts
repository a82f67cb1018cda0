/// <reference lib="esnext.disposable" preserve="true" />
export { analyze, Bash, type ExecOptions } from "./bash.ts";
export type { CommandContext, CommandFunction, CommandOutput, CustomBuiltin, Stdin } from "./commands.ts";
export { WhelkError } from "./errors.ts";
export type { AsyncFileMethods, DirEntry, FileMethods, Files, FileType, Stat } from "./files.ts";
export type { FileSystem } from "./filesystem.ts";
export { init, type InitOptions, loadGuest, type Source } from "./load.ts";
export type { BashOptions, Limits } from "./options.ts";
export type { Analysis, Change, ExecResult, OutputChunk } from "./results.ts";
export type { Store } from "./store.ts";
export type { Awaitable, Data } from "./values.ts";
