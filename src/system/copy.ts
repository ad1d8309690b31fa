import { cpSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { capture } from "./child.ts";
import { stopSignal } from "./stop-signal.ts";

const MOST_NAMES = 2000;
const LONGEST_MS = 3_600_000;
// Both share the disk's blocks where it can do that.
const FLAGS = process.platform === "darwin" ? ["-RPpc"] : ["-a"];

/** Copies a file or a folder exactly, to a path that is free. Links stay links, and no file is shared with the source. */
export async function copyExactly(from: string, to: string): Promise<void> {
  mkdirSync(dirname(to), { recursive: true });
  if (process.platform === "win32" || !lstatSync(from).isDirectory())
    return cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  // Node's own copy takes twice as long as `cp`, and hears no stop. One `cp` keeps only one core busy.
  const parts = partsOf(from, to, 3);
  const worker = async (): Promise<void> => {
    for (let part = parts.pop(); part; part = parts.pop()) await copyPart(part);
  };
  const results = await Promise.allSettled(Array.from({ length: workers() }, worker));
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

interface Part {
  from: string;
  to: string;
  names: string[];
}

/** Shares a folder out. Where it has few subfolders, as a virtualenv has, most files are in one, so it goes deeper. */
function partsOf(from: string, to: string, depth: number): Part[] {
  mkdirSync(to, { mode: lstatSync(from).mode | 0o700 });
  const entries = readdirSync(from, { withFileTypes: true });
  const folders = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  const entered = depth > 0 && folders.length <= 4 ? folders : [];
  const names = entries.map(({ name }) => name).filter((name) => !entered.includes(name));
  const size = Math.min(MOST_NAMES, Math.max(4, Math.ceil(names.length / (4 * workers()))));
  const parts = entered.flatMap((name) => partsOf(join(from, name), join(to, name), depth - 1));
  while (names.length > 0) parts.push({ from, to, names: names.splice(0, size) });
  return parts;
}

async function copyPart({ from, to, names }: Part): Promise<void> {
  const signal = stopSignal();
  const place = { cwd: from, env: { PATH: process.env.PATH, LC_ALL: "C" }, timeoutMs: LONGEST_MS, signal };
  const { code, stderr } = await capture("cp", [...FLAGS, "--", ...names, to], place);
  signal?.throwIfAborted();
  if (code === 0) return;
  const error = new Error(stderr.split("\n", 1)[0] || "cp was killed");
  throw Object.assign(error, { syscall: "cp", code: /No space left|quota exceeded/.test(stderr) ? "ENOSPC" : "EIO" });
}

function workers(): number {
  return Math.min(4, availableParallelism());
}
