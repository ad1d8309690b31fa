import { existsSync } from "node:fs";
import { freshReceipt, recordOf } from "../../api/runs.ts";
import type { Receipt } from "../../core/receipt.ts";
import { layout } from "../../store/layout.ts";
import { readPieces, sizeOf } from "../../system/files.ts";

const LOG_BYTES = 100_000;

export interface RunView {
  title: string;
  receipt: Omit<Receipt, "answer" | "structured">;
  /** Its end, if it is long. */
  log: string;
  canBeTold: boolean;
  /** False also for a task that has landed, whose worktree is gone. */
  hasWorktree: boolean;
}

export async function runViewOf(run: string): Promise<RunView> {
  const record = recordOf(run);
  const { answer, structured, ...receipt } = await freshReceipt(record);
  const file = layout.run(receipt.run, "log");
  const start = Math.max(0, sizeOf(file) - LOG_BYTES);
  const log = [...readPieces(file, start)].join("");
  const hasWorktree = existsSync(layout.worktree(receipt.session));
  const cut = `[… \`errand logs ${receipt.run}\` has the start …]${log.slice(log.indexOf("\n"))}`;
  return {
    title: record.title,
    receipt,
    log: start > 0 ? cut : log,
    canBeTold: record.canBeTold === true,
    hasWorktree,
  };
}
