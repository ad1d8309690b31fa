const MARKS = /["\\[\]{}]/g;
const ELEMENT_DEPTH = 3;

/**
 * Turns one JSON object into JSON lines, a line for each object or array that lies two levels inside it,
 * such as the elements of its arrays. Nothing is held, so the object may be of any size.
 */
export function* elementLines(pieces: Iterable<string>): Generator<string> {
  let depth = 0;
  let inString = false;
  /** The index, in this piece, of a character that a backslash has escaped. */
  let escaped = -1;
  for (const piece of pieces) {
    let start = 0;
    const upTo = (end: number): string => piece.slice(start, end).replaceAll("\n", "");
    for (const { 0: mark, index } of piece.matchAll(MARKS)) {
      if (index === escaped) continue;
      if (mark === "\\") escaped = index + 1;
      else if (mark === '"') inString = !inString;
      else if (inString) continue;
      else if (mark === "{" || mark === "[") start = ++depth === ELEMENT_DEPTH ? index : start;
      else if (depth-- === ELEMENT_DEPTH) yield `${upTo(index + 1)}\n`;
    }
    if (depth >= ELEMENT_DEPTH) yield upTo(piece.length);
    escaped -= piece.length;
  }
}
