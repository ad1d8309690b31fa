import { Failure } from "../../core/failure.ts";

/** One task, as its file gives it. */
export interface Task {
  id: string;
  title: string;
  /** As it was written, without what every task gets. */
  text: string;
  /** What was written above it for its part of the file alone. */
  heading?: string;
  line: number;
  after: Named[];
  agent?: Named;
  test?: Named;
  mayEdit: string[];
}

/** A value, and the line that gives it. */
export interface Named {
  value: string;
  line: number;
}

export interface TaskList {
  /** What every task gets first. */
  preamble: string;
  tasks: Task[];
  /** The ids of the tasks that are ticked off, which others may still come after. */
  ticked: string[];
  warnings: string[];
}

/** Makes the error for a mistake in one line of a task file. */
export type Mistake = ((line: number, message: string, remedy: string) => Failure) & { place(line: number): string };

/** `place` says where a line is, such as "tasks.md, line 3". */
export function mistakesIn(place: Mistake["place"]): Mistake {
  const mistake = (line: number, message: string, remedy: string): Failure =>
    new Failure("usage", `${place(line)}: ${message}`, { remedy });
  return Object.assign(mistake, { place });
}

export function idOf(title: string): string {
  const words = title
    .normalize()
    .toLowerCase()
    .replace(/['’]/g, "")
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return words?.join("-") ?? "";
}

export function promptOf({ preamble }: Pick<TaskList, "preamble">, { heading, text }: Task): string {
  return [preamble, heading, text].filter(Boolean).join("\n\n");
}
