import { type Agent, defaultAgent, locate, notInstalled } from "../../config/agents.ts";
import type { Config } from "../../config/config.ts";
import type { BatchRequest } from "../../core/batch.ts";
import { Failure } from "../../core/failure.ts";
import { coderFinder } from "../../features/gateway/coders.ts";
import { possibleReviewers } from "../../features/review/request.ts";
import type { Plan } from "../plan.ts";
import type { Mistake, Task, TaskList } from "../tasks/task.ts";

type Agents = Pick<Plan, "tasks" | "fallback" | "reviewers" | "warnings"> & { agent: string | undefined };

/** Every agent of a batch, by its id. `agent` is undefined if each task names its own. */
export async function chooseAgents(
  request: BatchRequest,
  list: TaskList & { mistake: Mistake },
  config: Config,
): Promise<Agents> {
  const isNeeded = list.tasks.some(({ agent }) => !agent);
  const named = request.agent ?? (isNeeded ? config.agent : undefined);
  const names = [named, request.reviewer, ...(request.fallback ?? []), ...list.tasks.map(({ agent }) => agent?.value)];
  const find = await coderFinder(names, config);
  const tasks = list.tasks.map((task) => withAgentId(task, list.mistake, find));
  const chosen = named === undefined ? undefined : { agent: find(named), announcement: undefined };
  const { agent, announcement } = chosen ?? (isNeeded ? defaultAgent(config, process.env, false) : {});
  if (!agent && (request.model || request.effort))
    throw new Failure("usage", "A model or an effort is for the batch's own agent, and none is named.", {
      remedy: "Add --agent.",
    });
  const fallback = (request.fallback ?? []).map((name) => find(name).id);
  const authors = new Set([...tasks.map((task) => task.agent?.value ?? agent?.id ?? ""), ...fallback]);
  const candidates = request.reviewer ? [find(request.reviewer)] : request.review && possibleReviewers(config);
  const reviewers = candidates ? reviewersFor(authors, candidates) : null;
  return { agent: agent?.id, tasks, fallback, reviewers, warnings: announcement ? [announcement] : [] };
}

function withAgentId(task: Task, mistake: Mistake, find: (name: string) => Agent): Task {
  if (!task.agent) return task;
  const { value, line } = task.agent;
  try {
    return { ...task, agent: { value: find(value).id, line } };
  } catch (error) {
    throw error instanceof Failure ? mistake(line, `there is no agent "${value}".`, error.remedy) : error;
  }
}

function reviewersFor(authors: ReadonlySet<string>, agents: Agent[]): string[] {
  const missing = agents.find((agent) => !agent.coding && !locate(agent, process.env));
  if (missing) throw notInstalled(missing);
  const alone = [...authors].find((author) => agents.every(({ id }) => id === author));
  if (alone === undefined) return agents.map(({ id }) => id);
  throw new Failure("usage", `A review needs a second agent, and there is none for the work of ${alone}.`, {
    remedy: "Install another, or name one with --reviewer that writes no task.",
  });
}
