import type { Project } from "../../config/project.ts";
import type { BatchRequest } from "../../core/batch.ts";
import { Failure } from "../../core/failure.ts";
import { needsCommit } from "../../features/land/one-run.ts";
import { deadlineOf, LATE, NO_DEADLINE } from "../../run/deadline.ts";
import type { Caller } from "../../run/request.ts";
import { repositoryAt } from "../../system/repository.ts";
import { tryCommitting } from "../../workspace/commit.ts";
import type { Plan } from "../plan.ts";
import { planPullRequest } from "../pull-request.ts";
import { readTasks } from "../tasks/read.ts";
import { chooseAgents } from "./agents.ts";
import { placeBranch } from "./branch.ts";
import { tryRuns } from "./trial.ts";

const HOUR_MS = 3_600_000;
const NO_TEST =
  "The batch has no test, so nothing is proved of a task without its own: it lands once it merges. `errand init` gives a project one.";

/**
 * Checks all that can be known in the evening, and starts nothing. The request's paths are absolute.
 * It throws whatever would make every task fail.
 */
export async function planBatch(request: BatchRequest, project: Project, caller: Caller): Promise<Plan> {
  const { file, tasks: _, branch, base, jobs = 4, fix = 2, fallback, review, reviewer, pr, ...rest } = request;
  const { timeoutMs, deadline: until, runTimeoutMs = 2 * HOUR_MS, maxTokens, ...given } = rest;
  const list = readTasks(request);
  const repository = await repositoryAt(project.scope);
  if (!repository?.head) throw needsCommit(project.scope);
  const deadline = deadlineOf({ timeoutMs: timeoutMs ?? (until ? NO_DEADLINE : 12 * HOUR_MS), deadline: until });
  if (deadline <= Date.now()) throw Failure.from(LATE);

  const place = await placeBranch(request, repository, caller.grant);
  const { agent, warnings: notes, ...agents } = await chooseAgents(request, list, project.config);
  const options = { ...given, agent, cwd: project.cwd };
  const trial = await tryRuns({ ...agents, options, preamble: list.preamble }, list.mistake, project, caller);
  await tryCommitting({ ...repository, head: repository.head });
  const isUnproved = !trial.test && agents.tasks.some(({ test }) => !test);
  return {
    version: 1,
    ...place,
    ...agents,
    ...trial,
    root: project.scope,
    file: file ?? null,
    preamble: list.preamble,
    options,
    jobs,
    fix,
    pullRequest: pr ? await planPullRequest(project.scope, base) : null,
    runTimeoutMs,
    maxTokens,
    deadline: new Date(deadline).toISOString(),
    startedAt: new Date().toISOString(),
    warnings: [
      ...new Set([...list.warnings, ...notes, ...place.warnings, ...trial.warnings, ...(isUnproved ? [NO_TEST] : [])]),
    ],
  };
}
