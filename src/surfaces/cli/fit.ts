import { clip } from "../../core/printable.ts";
import type { Output, Row } from "./terminal.ts";

// Most of the characters that take two cells. Those beyond 16 bits have a length of two already.
const WIDE = /[\u1100-\u115f\u231a-\u27bf\u2b1b-\u2b55\u2e80-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60]/g;

/** Rows whose last cells are cut so that, on a terminal, `Output.table` prints each on one line. */
export function fitted(output: Output, rows: readonly Row[]): readonly Row[] {
  if (!output.isTerminal) return rows;
  const texts = rows.map((row) => row.map((cell) => (typeof cell === "string" ? cell : cell[0])));
  const widths = texts[0]?.slice(0, -1).map((_, at) => Math.max(...texts.map((row) => row[at]?.length ?? 0)) + 2) ?? [];
  const room = widths.reduce((left, width) => left - width, output.width);
  return rows.map((row, index) => {
    const last = row.at(-1);
    if (typeof last !== "string") return row;
    const start = texts[index]?.slice(0, -1).join("");
    let length = Math.max(1, room);
    while (length > 1 && length + (`${start}${clip(last, length)}`.match(WIDE)?.length ?? 0) > room) length--;
    return [...row.slice(0, -1), clip(last, length)];
  });
}
