import { defaultAgent, findAgent, locate, notInstalled } from "../../config/agents.ts";
import type { Config } from "../../config/config.ts";
import type { BatchRequest } from "../../core/batch.ts";
import { Failure } from "../../core/failure.ts";
import { possibleReviewers } from "../../features/review/request.ts";
import type { Plan } from "../plan.ts";
import type { Mistake, Task, TaskList } from "../tasks/task.ts";

type Agents = Pick<Plan, "tasks" | "fallback" | "reviewers" | "warnings"> & { agent: string | undefined };

/** Every agent of a batch, by its id. `agent` is undefined if each task names its own. */
export function chooseAgents(request: BatchRequest, list: TaskList & { mistake: Mistake }, config: Config): Agents {
  const tasks = list.tasks.map((task) => withAgentId(task, list.mistake, config));
  const isNeeded = tasks.some(({ agent }) => !agent);
  const named =
    request.agent === undefined ? undefined : { agent: findAgent(request.agent, config), announcement: undefined };
  const { agent, announcement } = named ?? (isNeeded ? defaultAgent(config, process.env, false) : {});
  if (!agent && (request.model || request.effort))
    throw new Failure("usage", "A model or an effort is for the batch's own agent, and none is named.", {
      remedy: "Add --agent.",
    });
  const fallback = (request.fallback ?? []).map((name) => findAgent(name, config).id);
  const authors = new Set([...tasks.map((task) => task.agent?.value ?? agent?.id ?? ""), ...fallback]);
  const reviewers = request.review || request.reviewer ? reviewersFor(authors, request.reviewer, config) : null;
  return { agent: agent?.id, tasks, fallback, reviewers, warnings: announcement ? [announcement] : [] };
}

function withAgentId(task: Task, mistake: Mistake, config: Config): Task {
  if (!task.agent) return task;
  const { value, line } = task.agent;
  try {
    return { ...task, agent: { value: findAgent(value, config).id, line } };
  } catch (error) {
    throw error instanceof Failure ? mistake(line, `there is no agent "${value}".`, error.remedy) : error;
  }
}

function reviewersFor(authors: ReadonlySet<string>, named: string | undefined, config: Config): string[] {
  const agents = named === undefined ? possibleReviewers(config) : [findAgent(named, config)];
  const missing = agents.find((agent) => !locate(agent, process.env));
  if (missing) throw notInstalled(missing);
  const alone = [...authors].find((author) => agents.every(({ id }) => id === author));
  if (alone === undefined) return agents.map(({ id }) => id);
  throw new Failure("usage", `A review needs a second agent, and there is none for the work of ${alone}.`, {
    remedy: "Install another, or name one with --reviewer that writes no task.",
  });
}
