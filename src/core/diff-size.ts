import { counted } from "./printable.ts";
import type { Change } from "./receipt.ts";

export interface DiffSize {
  files: number;
  /** Lines, where they are known. */
  added: number;
  removed: number;
}

/** @internal */
export function sizeOfDiff(changes: readonly Change[]): DiffSize {
  const lines = (key: "added" | "removed"): number => changes.reduce((total, change) => total + (change[key] ?? 0), 0);
  return { files: changes.length, added: lines("added"), removed: lines("removed") };
}

/** @internal */
export function describeDiff(size: DiffSize | null): string {
  return size ? `${counted(size.files, "file")} +${size.added} -${size.removed}` : "-";
}
