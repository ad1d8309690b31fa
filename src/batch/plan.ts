import type { BatchReceipt, TaskOptions } from "../core/batch.ts";
import type { Permissions } from "../core/permissions.ts";
import type { Judging } from "../run/criteria.ts";
import type { FullRequest } from "../run/request.ts";
import { layout } from "../store/layout.ts";
import { readIfWhole } from "../store/records.ts";
import { replaceAndSync } from "../system/sync.ts";
import { promptOf, type Task } from "./tasks/task.ts";

/** A batch's plan.json: all that its supervisor needs. Each `errand batch` writes a new one, and nothing else does. */
export interface Plan
  extends Pick<BatchReceipt, "version" | "branch" | "base" | "root" | "file" | "deadline" | "startedAt" | "warnings"> {
  id: string;
  /** How the branch is made, or brought forward, before the batch starts. */
  move?: { from?: string; to: string };
  preamble: string;
  tasks: Task[];
  /** With absolute paths, and with `agent` as an id. */
  options: TaskOptions & { cwd: string };
  test: Judging | null;
  /** The commands of `options.checks`, with their names looked up. */
  checks: string[];
  permissions: Permissions;
  /** Set for a calling model without autonomy: the folders that it may use. */
  roots?: readonly string[] | undefined;
  jobs: number;
  fix: number;
  fallback: string[];
  /** Those who may review, in order of preference. Null if no review is needed. */
  reviewers: string[] | null;
  pullRequest: { remote: string; base: string | null } | null;
  runTimeoutMs: number;
  maxTokens?: number | undefined;
}

export function readPlan(id: string): Plan | undefined {
  return readIfWhole(layout.batch(id, "plan.json"), { branch: "string", base: "string", tasks: "array" });
}

export function writePlan(plan: Plan): void {
  replaceAndSync(layout.batch(plan.id, "plan.json"), JSON.stringify(plan));
}

/** The agent that a task is for, as long as its quota lasts. */
export function agentOf({ options }: Pick<Plan, "options">, task: Task): string {
  return task.agent?.value ?? options.agent ?? "";
}

/** The request that starts a task. Beside the batch's test, the task's own is a check, which the merge queue then proves. */
export function taskRequest(plan: Pick<Plan, "options" | "test" | "preamble">, task: Task, agent: string): FullRequest {
  const { model, effort, checks = [], mayEdit = [], mayFail, keepTests, holdout, ...options } = plan.options;
  const test = plan.test?.command ?? task.test?.value ?? false;
  return {
    ...options,
    ...(agent === options.agent && { model, effort }),
    ...(test && { mayEdit: [...mayEdit, ...task.mayEdit], mayFail, keepTests, holdout }),
    agent,
    title: task.title,
    prompt: promptOf(plan, task),
    worktree: true,
    test,
    checks: plan.test && task.test ? [...checks, task.test.value] : checks,
  };
}
