import { basename } from "node:path";
import type { BatchRequest } from "../../core/batch.ts";
import { Failure } from "../../core/failure.ts";
import { LARGEST_PROMPT } from "../../core/prompt.ts";
import { decodeUserText, readUserFile } from "../../system/user-text.ts";
import { tasksInArray, tasksInJson } from "./json.ts";
import { tasksInMarkdown } from "./markdown.ts";
import { withOrder } from "./order.ts";
import { type Mistake, mistakesIn, type TaskList } from "./task.ts";

const MOST_TASKS = 1000;

/** A batch's tasks, checked against each other, and the way to blame a line for any other mistake. `file` is absolute. */
export function readTasks({ file, tasks }: Pick<BatchRequest, "file" | "tasks">): TaskList & { mistake: Mistake } {
  if ((file === undefined) === (tasks === undefined))
    throw new Failure("usage", "A batch needs either a file or a list of tasks.", { remedy: "Give one of the two." });
  const name = file ? basename(file) : "The list";
  const mistake = mistakesIn((line) => (file ? `${name}, line ${line}` : `Task ${line}`));
  const list = file ? tasksInFile(file, mistake) : tasksInArray(tasks ?? [], mistake);
  const extra = list.tasks[MOST_TASKS];
  if (extra)
    throw mistake(
      extra.line,
      `a batch takes ${MOST_TASKS.toLocaleString("en")} tasks, and this is one more.`,
      "Split them into two batches.",
    );
  if (list.tasks.length === 0) {
    throw new Failure("usage", `${name} has no tasks${list.ticked.length > 0 ? " that are not ticked off" : ""}.`, {
      remedy: "Write a `##` section or a list item for each, or a JSON array of { id, prompt }.",
    });
  }
  return { ...list, tasks: withOrder(list, mistake), mistake };
}

function tasksInFile(file: string, mistake: Mistake): TaskList {
  const source = decodeUserText(readUserFile(file, "The task file", LARGEST_PROMPT), `The task file ${file}`);
  return /\.jsonc?$/i.test(file) ? tasksInJson(source, basename(file), mistake) : tasksInMarkdown(source, mistake);
}
