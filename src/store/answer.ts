import { renameSync } from "node:fs";
import type { Receipt } from "../core/receipt.ts";
import { readPieces, sizeOf } from "../system/files.ts";
import { GrowingFile } from "../system/growing-file.ts";
import { retryOnFileLock } from "../system/retry.ts";
import { layout } from "./layout.ts";

const LONGEST_INLINE = 2 ** 20;
const KEPT_AT_EACH_END = 2 ** 18;

/** A run's answer as a receipt holds it. */
export function answerOf(run: string): Pick<Receipt, "answer" | "answerFile"> {
  const answerFile = layout.run(run, "answer");
  const size = sizeOf(answerFile);
  const read = (start: number, end: number): string => [...readPieces(answerFile, start, end)].join("");
  if (size <= LONGEST_INLINE) return { answer: read(0, size) };
  // The cut may fall inside a character.
  const tail = read(size - KEPT_AT_EACH_END, size).replace(/^\ufffd+/, "");
  const gap = `\n\n[… about ${size - 2 * KEPT_AT_EACH_END} bytes are left out; ${answerFile} has them …]\n\n`;
  return { answer: read(0, KEPT_AT_EACH_END) + gap + tail, answerFile };
}

export function replaceAnswer(run: string, pieces: Iterable<string>): void {
  const path = layout.run(run, "answer");
  const draft = new GrowingFile(`${path}.new`);
  for (const piece of pieces) draft.write(piece);
  draft.close();
  retryOnFileLock(() => renameSync(`${path}.new`, path));
}
