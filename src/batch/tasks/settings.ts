import { idOf, type Mistake, type Task } from "./task.ts";

/** Also as an item of a list, in bold, or all in a code span. */
const SETTING =
  /^\s*(?:[-*+]\s+)?(`?)[*_]{0,2}(id|after|agent|test|may[- ]?edit)[*_]{0,2}\s*:(?:[*_]{2}(?=\s))?(.*?)\1\s*$/i;

/** The setting that a line of a task gives. `isCode` if its value is marked as such. */
export function settingIn(line: string): { name: string; value: string; isCode: boolean } | undefined {
  const [, span, name, rest = ""] = SETTING.exec(line) ?? [];
  const [, ticks, value = rest.trim()] = /^(`+)([^`]*)\1$/.exec(rest.trim()) ?? [];
  return name && value ? { name: name.toLowerCase(), value: value.trim(), isCode: Boolean(span || ticks) } : undefined;
}

/** A task with the settings among its lines, each of which comes with its number. */
export function readSettings(task: Task, lines: readonly [string, number][], mistake: Mistake): Task {
  const read = structuredClone(task);
  for (const [text, line] of lines) {
    const setting = settingIn(text);
    if (!setting) continue;
    const { name, value, isCode } = setting;
    if (name === "test" && !isCode && /\p{L}\.$/u.test(value))
      throw mistake(
        line,
        "this `test:` reads like a sentence, but would run as a command.",
        "Reword it, or put the command in backticks.",
      );
    if (name === "id") {
      read.id = idOf(value);
    } else if (name === "after") {
      read.after.push({ value, line });
    } else if (name === "agent" || name === "test") {
      if (read[name]) throw mistake(line, `the task has a second \`${name}:\`.`, "Keep one.");
      read[name] = { value, line };
    } else {
      // A comma inside braces is part of a glob.
      read.mayEdit.push(
        ...value.split(/,(?![^{]*\})/).flatMap((glob) => glob.replace(/^[\s`"']+|[\s`"']+$/g, "") || []),
      );
    }
  }
  return read;
}
