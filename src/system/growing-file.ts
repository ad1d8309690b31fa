import { closeSync, openSync, writeFileSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import { ifPresent, readRange, sizeOf } from "./files.ts";

/** The limit of a log that holds what some program printed. */
export const LARGEST_LOG = 64 * 2 ** 20;

/** A file that only grows. Small writes are gathered until `flush`. */
export class GrowingFile {
  /** Bytes written so far, flushed or not. */
  size = 0;
  readonly #fd: number;
  readonly #limit: number;
  #pending = "";

  /** Past `limit` bytes the rest is dropped, and the file says so. */
  constructor(path: string, limit = Number.POSITIVE_INFINITY) {
    this.#fd = openSync(path, "a", 0o600);
    this.#limit = limit;
  }

  write(text: string): void {
    if (this.size > this.#limit) return;
    this.size += Buffer.byteLength(text);
    this.#pending += this.size > this.#limit ? `${text}\n[errand: this file is full; the rest is left out]\n` : text;
    if (this.#pending.length > 32_768) this.flush();
  }

  flush(): void {
    if (this.#pending !== "") writeFileSync(this.#fd, this.#pending);
    this.#pending = "";
  }

  close(): void {
    this.flush();
    closeSync(this.#fd);
  }
}

/** Reads a file that another process is still writing, each time from where it left off. */
export class Tail {
  readonly #path: string;
  readonly #decoder = new StringDecoder();
  #offset = 0;
  #partial = "";

  constructor(path: string) {
    this.#path = path;
  }

  *pieces(): Generator<string> {
    const fd = ifPresent(() => openSync(this.#path, "r"));
    if (fd === undefined) return;
    const start = this.#offset;
    this.#offset = sizeOf(this.#path);
    try {
      yield* readRange(fd, start, this.#offset, this.#decoder);
    } finally {
      closeSync(fd);
    }
  }

  /** Whole lines only: a torn last one is never returned. */
  *lines(): Generator<string> {
    for (const piece of this.pieces()) {
      const lines = piece.split("\n");
      lines[0] = this.#partial + lines[0];
      this.#partial = lines.pop() ?? "";
      yield* lines;
    }
  }
}
