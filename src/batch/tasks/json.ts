import * as z from "zod/mini";
import { Failure } from "../../core/failure.ts";
import { isFields } from "../../core/json.ts";
import { oneLine } from "../../core/printable.ts";
import { check, phrase } from "../../core/validation.ts";
import { linesOfItems, parseJsonc } from "../../system/jsonc.ts";
import type { Mistake, Named, Task, TaskList } from "./task.ts";

const names = z.optional(z.union([phrase, z.array(phrase)], { error: "must be a list of names" }));

const TASK = z.strictObject({
  id: z.string().check(z.trim(), z.regex(/^\P{C}+$/u, { error: "must be a name on one line" })),
  prompt: z.string().check(z.regex(/\S/, { error: "must not be empty" })),
  after: names,
  agent: z.optional(phrase),
  test: z.optional(phrase),
  mayEdit: names,
});

export function tasksInJson(source: string, name: string, mistake: Mistake): TaskList {
  const parsed = parseJsonc(source, true);
  if (Array.isArray(parsed.value)) return tasksInArray(parsed.value, mistake, linesOfItems(source));
  throw new Failure("usage", `${name} is not a JSON array${parsed.mistake ? `: ${parsed.mistake}` : ""}.`, {
    remedy: 'Write it like [{ "id": "parser", "prompt": "Add a parser" }].',
  });
}

/** Without `lines`, a task's place in the list stands for its line. */
export function tasksInArray(items: readonly unknown[], mistake: Mistake, lines?: readonly number[]): TaskList {
  const tasks = items.map((item, index): Task => {
    const line = lines?.[index] ?? index + 1;
    const given = isFields(item)
      ? Object.fromEntries(Object.entries(item).filter(([, value]) => value !== null))
      : item;
    const checked = check(TASK, given);
    if ("mismatch" in checked)
      throw mistake(
        line,
        `${checked.mismatch}.`,
        "A task has id and prompt, and may have after, agent, test and mayEdit.",
      );
    const { id, prompt, after = [], agent, test, mayEdit = [] } = checked.value;
    const named = (value: string): Named => ({ value, line });
    return {
      id,
      title: oneLine(prompt.trim().split("\n", 1)[0] ?? "", 100),
      text: prompt,
      line,
      after: [after].flat().map(named),
      ...(agent && { agent: named(agent) }),
      ...(test && { test: named(test) }),
      mayEdit: [mayEdit].flat(),
    };
  });
  return { preamble: "", tasks, ticked: [], warnings: [] };
}
