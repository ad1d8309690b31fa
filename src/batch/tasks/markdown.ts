import { partsOf } from "./parts.ts";
import { readSettings, settingIn } from "./settings.ts";
import { idOf, type Mistake, type Task, type TaskList } from "./task.ts";

const BULLET = /^(?:[-*+]|\d+[.)])\s*/;
const BOX = /^\[([ xX✓✔]?)\](?![([])\s*/;

/** One task for each `##` section or, with none, for each item of a list. */
export function tasksInMarkdown(source: string, mistake: Mistake): TaskList {
  const { preamble, parts, leftOver } = partsOf(source, mistake);
  const list: TaskList = { preamble: preamble.text, tasks: [], ticked: [], warnings: [] };
  for (const { words, text: written, heading, line, prose } of parts) {
    const [, tick = ""] = BOX.exec(words) ?? [];
    const title = (words.replace(BOX, "").split("\n", 1)[0] ?? "").trim();
    const text = written.replace(BULLET, "").replace(BOX, "");
    const task: Task = { id: idOf(title), title, text, ...(heading && { heading }), line, after: [], mayEdit: [] };
    // The title is never a setting, as in "test: cover the parser".
    const body = prose.filter(([, at]) => at > line);
    if (tick.trim()) list.ticked.push(task.id, ...body.flatMap(([each]) => idIn(each)));
    else if (text !== "") list.tasks.push(readSettings(task, body, mistake));
  }
  const stray = preamble.prose.find(([each]) => settingIn(each));
  if (stray) list.warnings.push(`Line ${stray[1]} is above the first task, so it is only text, and sets nothing.`);
  if (leftOver) list.warnings.push(`No task follows line ${leftOver}, so the text from there on goes to none.`);
  return list;
}

function idIn(line: string): string[] {
  const setting = settingIn(line);
  return setting?.name === "id" ? [idOf(setting.value)] : [];
}
