// Prints what a page downloads, plain and as servers compress it.
import { readFileSync } from "node:fs";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";

const megabytes = ({ length }: Uint8Array): string => `${(length / 1e6).toFixed(1)} MB`;
const read = (name: string): Uint8Array => readFileSync(new URL(`../dist/${name}`, import.meta.url));
const module = read("whelk.wasm");
const params = { [constants.BROTLI_PARAM_QUALITY]: constants.BROTLI_MAX_QUALITY, [constants.BROTLI_PARAM_LGWIN]: constants.BROTLI_MAX_WINDOW_BITS };

console.log(`coreutils.wasm.zst: ${megabytes(read("coreutils.wasm.zst"))}`);
console.log(`whelk.wasm: ${megabytes(module)}, ${megabytes(gzipSync(module))} with gzip`);
console.log(`whelk.wasm: ${megabytes(brotliCompressSync(module, { params }))} with Brotli`);
