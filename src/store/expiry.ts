import { existsSync } from "node:fs";
import { readPieces, readText, remove, replace, sizeOf } from "../system/files.ts";
import { layout, type RunFile } from "./layout.ts";

const LOGS: RunFile[] = ["log", "events", "stdout", "stderr", "agentLog", "checks"];
const BATCH_BYTES = 4096;

/**
 * Deletes the logs of runs that started over `keepMs` ago, and keeps their receipts and answers.
 * It remembers how far through the history it got, and takes some hundred runs at a time.
 */
export function expireLogs(keepMs: number): void {
  const start = Number(readText(layout.expiry())) || 0;
  const batch = [...readPieces(layout.history(), start, Math.min(sizeOf(layout.history()), start + BATCH_BYTES))].join(
    "",
  );
  let offset = start;
  for (const line of batch.split("\n").slice(0, -1)) {
    const [run = "", startedAt = ""] = line.split(" ");
    if (Date.parse(startedAt) > Date.now() - keepMs) break;
    if (existsSync(layout.run(run, "request"))) {
      if (!existsSync(layout.run(run, "receipt"))) break;
      for (const file of LOGS) remove(layout.run(run, file));
    }
    offset += line.length + 1;
  }
  if (offset > start) replace(layout.expiry(), String(offset));
}
