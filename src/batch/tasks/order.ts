import { listed } from "../../core/printable.ts";
import { idOf, type Mistake, type Named, type Task, type TaskList } from "./task.ts";

/** The tasks, with one id in each entry of `after`. It throws for a repeated id, an unknown name or a circle. */
export function withOrder({ tasks, ticked }: TaskList, mistake: Mistake): Task[] {
  const byId = new Map<string, Task>();
  for (const task of tasks) {
    const { id, line } = task;
    if (id === "")
      throw mistake(line, "this task has no word in its title to make an id of.", "Give it a title, or an `id:` line.");
    const first = byId.get(id);
    if (first)
      throw mistake(
        line,
        `the id "${id}" is already that of an earlier task (${mistake.place(first.line)}).`,
        "Rename one of them.",
      );
    byId.set(id, task);
  }
  const idsIn = ({ value, line }: Named): Named[] => {
    // A title may itself have a comma.
    const id = [value, idOf(value)].find((each) => byId.has(each) || ticked.includes(each));
    if (id !== undefined) return byId.has(id) ? [{ value: id, line }] : [];
    const parts = value.split(",").flatMap((part) => part.trim() || []);
    if (parts[0] !== value) return parts.flatMap((part) => idsIn({ value: part, line }));
    throw mistake(
      line,
      `there is no task "${value}" to come after.`,
      `Put commas between ids. They are: ${listed([...byId.keys()], 20)}.`,
    );
  };
  const ordered = tasks.map((task) => ({ ...task, after: task.after.flatMap(idsIn) }));
  refuseCircle(ordered, mistake);
  return ordered;
}

function refuseCircle(tasks: readonly Task[], mistake: Mistake): void {
  const after = new Map(tasks.map((task) => [task.id, task.after]));
  const [path, sound] = [[] as string[], new Set<string>()];
  const visit = (id: string): void => {
    if (sound.has(id)) return;
    path.push(id);
    for (const { value, line } of after.get(id) ?? []) {
      if (path.includes(value)) {
        const circle = [id, ...path.slice(path.indexOf(value))].join(" after ");
        throw mistake(
          line,
          `these tasks wait for each other in a circle: ${circle}.`,
          "Take one of them out of an `after`.",
        );
      }
      visit(value);
    }
    path.pop();
    sound.add(id);
  };
  for (const { id } of tasks) visit(id);
}
