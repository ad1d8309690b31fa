import { emitKeypressEvents, type Key } from "node:readline";
import { clip, oneLine } from "../../core/printable.ts";
import type { Output, Terminal } from "./terminal.ts";

const MOST_ROWS = 10;
const KEYS = "↑↓ move · Enter chooses · Esc goes back";

export interface Choice<T> {
  value: T;
  label: string;
  hint?: string;
  /** Why it cannot be chosen, shown while the cursor is on it. */
  unavailable?: string | undefined;
}

/** Thrown by `select` for Ctrl-C, which leaves every menu at once. */
export class Interrupted extends Error {}

/** Lets a person choose from a list, and then erases it. Resolves to undefined for Esc. */
export function select<T>({ input, err }: Terminal, title: string, choices: Choice<T>[]): Promise<T | undefined> {
  let cursor = Math.max(
    0,
    choices.findIndex(({ unavailable }) => !unavailable),
  );
  let height = 0;
  const draw = (lines: string[]): void => {
    // Line by line: tmux copies the screen to its history when all of it is erased at once.
    const erase = "\x1b[A\x1b[2K".repeat(height);
    // Wrapping is off meanwhile: a line of wide characters would take two rows, and leave one behind.
    err.write(`${erase}\r\x1b[?7l${lines.map((line) => `${line}\n`).join("")}\x1b[?7h`);
    height = lines.length;
  };
  return new Promise((resolve, reject) => {
    const close = (settle: () => void): void => {
      // Paused, or this process would take keys from an agent that it starts.
      input.off("keypress", press).off("end", interrupt).setRawMode(false).pause();
      draw([]);
      settle();
    };
    const interrupt = (): void => close(() => reject(new Interrupted()));
    const press = (_: string, { name, ctrl }: Key): void => {
      const choice = choices[cursor];
      if (ctrl && (name === "c" || name === "d")) interrupt();
      else if (name === "escape") close(() => resolve(undefined));
      else if ((name === "return" || name === "enter") && choice && !choice.unavailable)
        close(() => resolve(choice.value));
      else {
        const step = name === "up" || name === "k" ? -1 : name === "down" || name === "j" ? 1 : 0;
        cursor = (cursor + step + choices.length) % choices.length;
        draw(render(err, title, choices, cursor));
      }
    };
    emitKeypressEvents(input);
    input.setRawMode(true).on("keypress", press).on("end", interrupt).resume();
    draw(render(err, title, choices, cursor));
  });
}

function render(output: Output, title: string, choices: Choice<unknown>[], cursor: number): string[] {
  const width = Math.max(20, output.width - 1);
  const first = Math.max(0, Math.min(cursor - MOST_ROWS / 2, choices.length - MOST_ROWS));
  const column = Math.min(width - 4, Math.max(...choices.map(({ label }) => oneLine(label, width).length)));
  const rows = choices.slice(first, first + MOST_ROWS).map(({ label, hint = "", unavailable }, index) => {
    const isCurrent = first + index === cursor;
    const name = `${isCurrent ? "›" : " "} ${oneLine(label, column).padEnd(column)}  `;
    const style = unavailable ? "dim" : isCurrent ? "bold" : undefined;
    return output.paint(style, name) + output.paint("dim", oneLine(hint, Math.max(1, width - name.length)));
  });
  const note = choices[cursor]?.unavailable?.match(new RegExp(`\\S.{0,${width - 2}}(?=\\s|$)|\\S+`, "g")) ?? [];
  const position = choices.length > MOST_ROWS ? `${cursor + 1} of ${choices.length} · ` : "";
  return [
    output.paint("bold", oneLine(title, width)),
    ...rows,
    ...note.map((line) => output.paint("yellow", line)),
    output.paint("dim", clip(position + KEYS, width)),
  ];
}
