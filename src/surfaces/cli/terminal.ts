import { once } from "node:events";
import type { Problem } from "../../core/failure.ts";
import { printable, printableJson } from "../../core/printable.ts";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

export type Style = keyof typeof STYLES;

export type Row = readonly (string | [string, Style | undefined])[];

export function styled(style: Style, cells: readonly string[]): Row {
  return cells.map((cell) => [cell, style]);
}

/** One of a command's two outputs. Only `paint` puts an escape on it. */
export class Output {
  readonly isTerminal: boolean;
  /** Why output was lost, if it was. */
  failure: Error | undefined;
  readonly #stream: NodeJS.WriteStream;
  readonly #colours: boolean;

  constructor(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv) {
    this.#stream = stream;
    this.isTerminal = stream.isTTY === true;
    this.#colours = this.isTerminal && !env.NO_COLOR && env.TERM !== "dumb";
    // A reader that has left, as `| head` does, is no reason to fail or to stop the run.
    stream.on("error", (error: NodeJS.ErrnoException) => {
      if (!["EPIPE", "ECONNRESET", "EIO"].includes(error.code ?? "")) this.failure = error;
    });
  }

  get width(): number {
    return this.#stream.columns || 80;
  }

  get height(): number {
    return this.#stream.rows || 24;
  }

  paint(style: Style | undefined, text: string): string {
    return style && this.#colours ? `\x1b[${STYLES[style]}m${printable(text)}\x1b[0m` : printable(text);
  }

  /** Writes text that is already safe. */
  write(text: string | Uint8Array): void {
    if (this.#stream.writable) this.#stream.write(text);
  }

  line(text = "", style?: Style): void {
    this.write(`${this.paint(style, text)}\n`);
  }

  json(value: unknown): void {
    this.write(`${printableJson(value, 2)}\n`);
  }

  /** Rows under their columns' widths. The last column is left as long as it is. */
  table(rows: readonly Row[]): void {
    const cells = rows.map((row) => row.map((cell): [string, Style?] => (typeof cell === "string" ? [cell] : cell)));
    const widthOf = (column: number): number => Math.max(...cells.map((row) => row[column]?.[0].length ?? 0));
    const widths = cells[0]?.map((_, column) => widthOf(column)) ?? [];
    for (const row of cells) {
      const padded = row.map(([text, style], column) =>
        this.paint(style, column === row.length - 1 ? text : text.padEnd(widths[column] ?? 0)),
      );
      this.write(`${padded.join("  ").trimEnd()}\n`);
    }
  }

  warn(warning: string): void {
    this.line(`errand: warning: ${warning}`, "yellow");
  }

  problem({ message, remedy }: Problem, prefix = "errand"): void {
    this.line(`${prefix}: ${message}`, "red");
    this.line(`  ${remedy}`);
  }

  /** Waits for a slow reader, so that long output does not pile up in memory. */
  async drained(): Promise<void> {
    if (this.#stream.writableNeedDrain) await once(this.#stream, "drain").catch(() => {});
  }
}

/** A command's streams. Results go to `out`, and everything else to `err`. */
export class Terminal {
  readonly out: Output;
  readonly err: Output;
  readonly #process: Pick<NodeJS.Process, "stdin">;

  constructor(streams: Pick<NodeJS.Process, "stdin" | "stdout" | "stderr" | "env">) {
    this.#process = streams;
    this.out = new Output(streams.stdout, streams.env);
    this.err = new Output(streams.stderr, streams.env);
  }

  get input(): NodeJS.ReadStream {
    return this.#process.stdin;
  }

  /** Whether a person can be asked something. */
  get isInteractive(): boolean {
    return this.err.isTerminal && this.input.isTTY === true;
  }
}

/** Whether what a person typed at a `[y/N]` question is a yes. */
export function isYes(typed: unknown): boolean {
  return /^y(es)?$/i.test(String(typed).trim());
}
