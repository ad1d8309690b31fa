import { closeSync, openSync, unlinkSync, writeSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { type Fields, isFields, parseJson } from "../core/json.ts";
import { readRange } from "./files.ts";
import { newId } from "./ids.ts";

const LONGEST_LINE = 2 ** 21;
const LONGEST_STRING = 2 ** 16;
// The inside of a JSON string, up to its closing quote or an escape that has not arrived whole.
const STRING_BODY = /(?:[^"\\]+|\\u[0-9a-fA-F]{4}|\\[^u])*/y;

/**
 * Splits an agent's output into JSON records, in bounded memory however long a line is. In a line
 * of over 2 MB, each long string goes to a file and a short stand-in takes its place; `expand` reads it back.
 */
export class JsonLines {
  readonly #spool: Spool;
  readonly #onRecord: (record: Fields) => void;
  readonly #onOverflow: () => void;
  #pieces: string[] = [];
  #length = 0;
  #outline: Outline | undefined;

  /** `onOverflow` reports a line that is too long even without its long strings, and was dropped. */
  constructor(spoolFile: string, onRecord: (record: Fields) => void, onOverflow: () => void) {
    this.#spool = new Spool(spoolFile);
    this.#onRecord = onRecord;
    this.#onOverflow = onOverflow;
  }

  push(text: string): void {
    // Not node:readline: on Node 24 it also splits at U+2028, which JSON allows unescaped inside a string.
    const parts = text.split("\n");
    for (const [index, part] of parts.entries()) {
      if (index > 0) this.endLine();
      this.#take(part);
    }
  }

  /** Also for the end of the output, whose last line may have no newline. */
  endLine(): void {
    const line = this.#outline ? this.#outline.text : this.#pieces.join("");
    this.#pieces = [];
    this.#length = 0;
    this.#outline = undefined;
    if (line === undefined) this.#onOverflow();
    const record = line && parseJson(line.trim());
    if (isFields(record)) this.#onRecord(record);
  }

  /** The whole of a string from a record, in pieces. */
  expand(text: string): Iterable<string> {
    return this.#spool.expand(text);
  }

  /** Forgets the long strings so far. */
  clear(): void {
    this.#spool.clear();
  }

  #take(part: string): void {
    if (this.#outline) {
      this.#outline.push(part);
      return;
    }
    this.#pieces.push(part);
    this.#length += part.length;
    if (this.#length <= LONGEST_LINE) return;
    this.#outline = new Outline(this.#spool);
    for (const piece of this.#pieces.splice(0)) this.#outline.push(piece);
  }
}

/** A JSON text with its long strings moved to a spool. */
class Outline {
  /** Undefined once it is too long even so. */
  text: string | undefined = "";
  readonly #spool: Spool;
  #carry = "";
  /** The string being read, still escaped; undefined between strings. */
  #literal: string | undefined;
  #spooledFrom: number | undefined;

  constructor(spool: Spool) {
    this.#spool = spool;
  }

  push(piece: string): void {
    const input = this.#carry + piece;
    this.#carry = "";
    for (let at = 0; at < input.length && this.text !== undefined; ) {
      at = this.#literal === undefined ? this.#between(input, at) : this.#inside(input, at);
      if (this.text.length > LONGEST_LINE || this.#carry.length > 6) this.text = undefined;
    }
  }

  #between(input: string, at: number): number {
    const quote = input.indexOf('"', at);
    this.text += input.slice(at, quote === -1 ? undefined : quote);
    if (quote === -1) return input.length;
    this.#literal = "";
    return quote + 1;
  }

  #inside(input: string, at: number): number {
    STRING_BODY.lastIndex = at;
    const body = STRING_BODY.exec(input)?.[0] ?? "";
    const end = at + body.length;
    const closed = input[end] === '"';
    let literal = this.#literal + body;
    if (literal.length > LONGEST_STRING || (closed && this.#spooledFrom !== undefined)) {
      this.#spooledFrom ??= this.#spool.size;
      const decoded = String(parseJson(`"${literal}"`) ?? literal);
      // The first half of a surrogate pair waits for its second.
      const held = !closed && /[\ud800-\udbff]$/.test(decoded) ? 1 : 0;
      this.#spool.write(decoded.slice(0, decoded.length - held));
      literal = decoded.slice(decoded.length - held);
    }
    this.#literal = closed ? undefined : literal;
    if (!closed) {
      this.#carry = input.slice(end);
      return input.length;
    }
    this.text +=
      this.#spooledFrom === undefined ? `"${literal}"` : JSON.stringify(this.#spool.standIn(this.#spooledFrom));
    this.#spooledFrom = undefined;
    return end + 1;
  }
}

class Spool {
  size = 0;
  readonly #path: string;
  readonly #prefix = `[too long to show: ${newId()} `;
  #fd: number | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  write(text: string): void {
    if (this.#fd === undefined) {
      this.#fd = openSync(this.#path, "w+", 0o600);
      // Nameless from the start, so that no kill can leave it behind.
      unlinkSync(this.#path);
    }
    this.size += writeSync(this.#fd, text, this.size);
  }

  standIn(start: number): string {
    return `${this.#prefix}${start} ${this.size}]`;
  }

  expand(text: string): Iterable<string> {
    if (this.#fd === undefined || !text.startsWith(this.#prefix)) return [text];
    const [start = 0, end = 0] = text.slice(this.#prefix.length, -1).split(" ").map(Number);
    return readRange(this.#fd, start, end, new StringDecoder());
  }

  clear(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
    this.size = 0;
  }
}
