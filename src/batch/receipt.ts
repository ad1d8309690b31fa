import { existsSync } from "node:fs";
import type { BatchReceipt, TaskReceipt } from "../core/batch.ts";
import { mention } from "../core/printable.ts";
import { Secrets } from "../core/secrets.ts";
import { totalOf } from "../core/usage.ts";
import { isSupervised, readBatch } from "../store/batches.ts";
import { layout } from "../store/layout.ts";
import { damaged } from "../store/records.ts";
import { readRun, storedReceipt } from "../store/runs.ts";
import { runsOf } from "../store/sessions.ts";
import { agreeWithBranch } from "./landed.ts";
import { agentOf, type Plan, readPlan } from "./plan.ts";
import { promptOf, type Task } from "./tasks/task.ts";

/** A batch's receipt before its supervisor starts. It takes over what still holds of an earlier plan's. */
export async function firstReceipt(plan: Plan): Promise<BatchReceipt> {
  const { id, branch, base, root, file, deadline, startedAt } = plan;
  const [earlierPlan, earlier] = [readPlan(id), readBatch(id)];
  // A kill may have come just after a commit.
  if (earlier) await agreeWithBranch(earlier);
  const prompts = new Map(earlierPlan?.tasks.map((task) => [task.id, promptOf(earlierPlan, task)]));
  const known = new Map(earlier?.tasks.map((task) => [task.id, task]));
  const isRewritten = (task: Task): boolean => (prompts.get(task.id) ?? promptOf(plan, task)) !== promptOf(plan, task);
  const secrets = new Secrets(process.env);
  const tasks = plan.tasks.map((task) => {
    const named = { title: secrets.hide(task.title), after: task.after.map(({ value }) => value) };
    const fresh = { ...freshTask(task.id, agentOf(plan, task)), ...named };
    const old = known.get(task.id);
    if (!old || old.state === "landed") return { ...fresh, ...old, ...named };
    // Its session's tests would run with the user's rights, on a branch that a calling model now writes to.
    const isWider = plan.roots !== undefined && earlierPlan?.roots === undefined;
    const session = isRewritten(task) || isWider ? null : sessionToKeep(old, earlier?.startedAt ?? "");
    return { ...fresh, runs: old.runs, usage: old.usage, session };
  });
  const receipt: BatchReceipt = {
    ...{ version: 1, batch: id, branch, base, root, file, outcome: "running", error: null },
    ...{ test: plan.test?.command ?? null, failing: null, tasks, usage: totalOf(tasks.map(({ usage }) => usage)) },
    ...{ warnings: [...plan.warnings], report: layout.batch(id, "report.md"), pullRequest: null },
    ...{ deadline, startedAt, endedAt: null },
  };
  await agreeWithBranch(receipt);
  const stale = plan.tasks
    .filter((task, at) => tasks[at]?.state === "landed" && isRewritten(task))
    .map((task) => task.id);
  receipt.warnings.push(...mention("These have landed, so the change to their text is not carried out", stale));
  return receipt;
}

/** A batch's receipt as it stands. It is `running` only if it has just been seen to have a supervisor. */
export async function currentBatch(id: string): Promise<BatchReceipt> {
  const isAtWork = readBatch(id)?.outcome === "running" && (await isSupervised(id));
  // Read again, since it may have ended in the meantime.
  const receipt = readBatch(id);
  if (!receipt) throw damaged(layout.batch(id, "state.json"));
  if (isAtWork || receipt.outcome !== "running") return receipt;
  for (const task of receipt.tasks.filter(({ state }) => state === "running" || state === "landing"))
    Object.assign(task, { state: "waiting", activity: null, needsPerson: false, reason: "The batch was killed." });
  // The repository may be gone too.
  await agreeWithBranch(receipt).catch(() => {});
  const error = { code: "keeper_died", message: "The batch was killed before it ended.", remedy: RESUME } as const;
  return { ...receipt, outcome: "lost", error };
}

export const RESUME = "The same `errand batch` again resumes it.";

function freshTask(id: string, agent: string): TaskReceipt {
  return {
    ...{
      id,
      title: "",
      state: "waiting",
      activity: null,
      needsPerson: false,
      after: [],
      agent,
      session: null,
      runs: [],
      sentBack: 0,
    },
    ...{ commit: null, verdict: null, tests: null, diff: null, reason: null, usage: totalOf([]), warnings: [] },
  };
}

/** That of work which was only cut short, or has passed, by the user's own follow-up too. Any other task starts anew. */
function sessionToKeep({ state, session: noted, runs }: TaskReceipt, since: string): string | null {
  // A kill may have come just after a run's start.
  const { draft, reviews } = readRun(runs.at(-1) ?? "-") ?? {};
  const session = draft && !reviews && draft.startedAt >= since ? draft.session : noted;
  if (!session || state === "empty") return null;
  const outcome = storedReceipt(runsOf(session).at(-1) ?? "-")?.outcome ?? "running";
  if (outcome !== "running" && !existsSync(layout.worktree(session))) return null;
  return state !== "failed" || ["completed", "running", "cancelled", "timed_out"].includes(outcome) ? session : null;
}
