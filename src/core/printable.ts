// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are the subject here.

const COLOUR = /\x1b\[[0-9;]*m/g;
// C0 and C1 controls, and the overrides that reorder a line. A carriage return stays only before a newline.
const CONTROL = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)/g;

/**
 * Text that cannot steer a terminal. Controls go one character at a time, so a sequence
 * that arrives in two pieces is as harmless as a whole one.
 */
export function printable(text: string): string {
  return text.replace(COLOUR, "").replace(CONTROL, "");
}

/** Like `printable`, but spells controls out, for text that a person must judge exactly. */
export function spelledOut(text: string): string {
  return text.replace(CONTROL, escaped);
}

/** JSON that cannot steer a terminal either: `JSON.stringify` leaves C1 controls as they are. */
export function printableJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(/[\x7f-\x9f\u2028\u2029]/g, escaped);
}

/** At most `width` characters on one line. */
export function oneLine(text: string, width: number): string {
  const flat = printable(text.slice(0, width * 8)).replace(/\s+/g, " ");
  return clip(flat.trim(), width);
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** A sentence that names the first few of `names`; none if there are none. */
export function mention(what: string, names: readonly string[]): string[] {
  return names.length > 0 ? [`${what}: ${listed(names, 10)}.`] : [];
}

/** The first few names, and how many more there are. */
export function listed(names: readonly string[], most = 5): string {
  return `${names.slice(0, most).join(", ")}${names.length > most ? ` and ${names.length - most} more` : ""}`;
}

/** As a POSIX shell takes it. */
export function quoted(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
