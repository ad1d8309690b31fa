import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { Failure } from "../core/failure.ts";
import { parseJson } from "../core/json.ts";
import { newId } from "./ids.ts";
import { passedThrough } from "./memory.ts";
import { retryOnFileLock } from "./retry.ts";

// errand's own files: private to the user, and never seen half-written.

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** The result of `read`, or undefined if its file is not there. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export function makeFolder(path: string): void {
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
}

export function listFolder(path: string): string[] {
  return ifPresent(() => fs.readdirSync(path)) ?? [];
}

export function remove(path: string): void {
  retryOnFileLock(() => fs.rmSync(path, { recursive: true, force: true }));
}

/** Removes a folder that other programs have filled. Go's module cache, for one, is read-only. */
export function removeForeign(folder: string): void {
  try {
    remove(folder);
  } catch (error) {
    if (process.platform === "win32") throw error;
    // Unlike Node, these reach paths of any length.
    spawnSync("chmod", ["-R", "u+rwX", folder]);
    spawnSync("rm", ["-rf", folder]);
    remove(folder);
  }
}

export function readText(path: string): string | undefined {
  return ifPresent(() => retryOnFileLock(() => fs.readFileSync(path, "utf8")));
}

/** A record that errand can do without. One that a power cut left empty reads as missing. */
export function readRecord<T>(path: string): T | undefined {
  return parseJson(readText(path) ?? "") as T | undefined;
}

export function append(path: string, text: string): void {
  makeFolder(dirname(path));
  retryOnFileLock(() => fs.appendFileSync(path, text, { mode: 0o600 }));
}

/** Adds a line to a list. After a line that a full disk or a power cut left torn, it starts a new one. */
export function appendLine(path: string, line: string): void {
  const size = sizeOf(path);
  const isTorn = size > 0 && readBytes(path, size - 1, size).toString() !== "\n";
  append(path, `${isTorn ? "\n" : ""}${line}\n`);
}

/** Writes a file whole, replacing any that is there. With `flush`, its content is on the disk before it has its name. */
export function replace(path: string, content: string | Buffer, flush = false): void {
  const source = draft(path, content, flush);
  retryOnFileLock(() => fs.renameSync(source, path));
}

/** Writes a file whole unless it exists, and says whether this call was the one that made it. */
export function create(path: string, content: string): boolean {
  const source = draft(path, content);
  try {
    retryOnFileLock(() => fs.linkSync(source, path));
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  } finally {
    retryOnFileLock(() => fs.unlinkSync(source));
  }
}

function draft(path: string, content: string | Buffer, flush = false): string {
  const name = `${path}.${newId()}.tmp`;
  makeFolder(dirname(path));
  try {
    fs.writeFileSync(name, content, { mode: 0o600, flush });
  } catch (error) {
    remove(name);
    throw error;
  }
  return name;
}

export function sizeOf(path: string): number {
  return fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** A range of a file's bytes, as far as the file goes. */
export function readBytes(path: fs.PathLike, start: number, end: number): Buffer {
  const buffer = Buffer.alloc(end - start);
  const fd = fs.openSync(path, "r");
  try {
    return buffer.subarray(0, fs.readSync(fd, buffer, 0, buffer.length, start));
  } finally {
    fs.closeSync(fd);
  }
}

/** The text of a file, or of a range of its bytes, in small pieces. */
export function* readPieces(path: string, start = 0, end = sizeOf(path)): Generator<string> {
  const fd = ifPresent(() => fs.openSync(path, "r"));
  if (fd === undefined) return;
  try {
    yield* readRange(fd, start, end, new StringDecoder());
  } finally {
    fs.closeSync(fd);
  }
}

export function* readRange(fd: number, start: number, end: number, decoder: StringDecoder): Generator<string> {
  const buffer = Buffer.allocUnsafe(32_768);
  for (let at = start; at < end; ) {
    const length = fs.readSync(fd, buffer, 0, Math.min(buffer.length, end - at), at);
    if (length === 0) return;
    at += length;
    passedThrough(length);
    yield decoder.write(buffer.subarray(0, length));
  }
}

/** The whole lines of a file, last first. It reads only as far back as the caller goes. */
export function* linesFromEnd(path: string): Generator<string> {
  let rest = "";
  for (let end = sizeOf(path); end > 0; end -= 4096) {
    const lines = ([...readPieces(path, Math.max(0, end - 4096), end)].join("") + rest).split("\n");
    rest = end > 4096 ? (lines.shift() ?? "") : "";
    yield* lines.filter(Boolean).reverse();
  }
}

/** Makes a private folder with a short path, on a POSIX system. Not in TMPDIR, which is long, and differs between callers. */
export function ownFolderInTmp(name: string): string {
  const folder = `/tmp/errand-${process.getuid?.()}-${name}`;
  makeFolder(folder);
  if (fs.lstatSync(folder).uid === process.getuid?.()) return folder;
  throw new Failure("system_error", `${folder} belongs to another user.`, {
    remedy: "Set ERRAND_HOME to a shorter path.",
  });
}
