import * as z from "zod/mini";
import { listAgents } from "../../api/agents.ts";
import { apply } from "../../api/apply.ts";
import { diff } from "../../api/changes.ts";
import type { Bounds } from "../../api/delegation/bounds.ts";
import { delegatedRequest } from "../../api/delegation/delegate.ts";
import { runParameters, waitSeconds } from "../../api/delegation/parameters.ts";
import { bodyOf, type Reply, reply, replyWith } from "../../api/delegation/reply.ts";
import { startReview } from "../../api/review.ts";
import { handleOf, summariseRuns } from "../../api/runs.ts";
import { loadProject } from "../../config/project.ts";
import { described } from "../../core/parameters.ts";
import { POSTURES, permissionsOf } from "../../core/permissions.ts";
import { phrase } from "../../core/validation.ts";
import { recentRuns } from "../../store/runs.ts";
import { ASKS, DELEGATES, READS, type Tool, tool } from "./tool.ts";

const RECENT_RUNS = 15;

const offset = described(z.int().check(z.nonnegative()), "A reply's next_offset");

export const errandWait = tool({
  name: "errand_wait",
  description:
    "Wait for a run and return its receipt, or a page of a long answer. Without `run`, list recent runs: use that after a call timed out.",
  parameters: z.strictObject({ run: z.optional(phrase), wait_seconds: waitSeconds, offset }),
  annotations: READS,
  answer: ({ run, wait_seconds, offset }, call) =>
    run === undefined ? runsWithin(call.bounds) : call.wait(run, { seconds: wait_seconds, offset }),
});

export const CORE_TOOLS: Tool[] = [
  tool({
    name: "errand_run",
    description:
      "Hand a task to another coding agent and get a receipt. Trust `outcome`, `proof`, `changes` and `checks` over the answer. If it is still `running`, call errand_wait: the run outlives this call.",
    parameters: runParameters,
    annotations: DELEGATES,
    answer: (parameters, call) =>
      call.run(() => delegatedRequest(parameters, call.bounds), { seconds: parameters.wait_seconds }),
  }),
  errandWait,
  tool({
    name: "errand_cancel",
    description: "Stop a run and all that it started. Its edits so far stay.",
    parameters: z.strictObject({ run: phrase }),
    annotations: { destructiveHint: true, idempotentHint: true, openWorldHint: false },
    async answer({ run }, call) {
      await handleOf(call.bounds.run(run)).cancel({ timeoutMs: 0 });
      return call.wait(run, { mayAsk: false });
    },
  }),
  tool({
    name: "errand_diff",
    description: "A run's change alone, as a patch.",
    parameters: z.strictObject({ run: phrase, offset }),
    annotations: READS,
    async answer({ run: reference, offset }, { bounds }) {
      const { draft } = bounds.run(reference);
      const { run, patchBytes, changes, inPlace, leftOut } = await diff(draft.run);
      const details = offset === undefined && {
        in_place: inPlace,
        changes,
        not_in_patch: leftOut.length > 0 ? leftOut : undefined,
      };
      const more = (from: number): string => `Call errand_diff with run "${run}" and offset ${from}.`;
      return replyWith({ run, ...details, log: draft.log }, bodyOf("patch", Buffer.from(patchBytes), more), { offset });
    },
  }),
  tool({
    name: "errand_apply",
    description: "Merge a worktree run's change into the user's files. On a conflict nothing changes.",
    parameters: z.strictObject({ run: phrase }),
    annotations: { destructiveHint: true, idempotentHint: true, openWorldHint: false },
    async answer({ run: reference }, { bounds }) {
      const record = bounds.run(reference);
      const { run, log } = record.draft;
      const { changes } = await diff(run);
      await bounds.checkWrites(record, changes);
      return reply({ ...(await apply(run, { cwd: bounds.folder })), log });
    },
  }),
  tool({
    name: "errand_review",
    description:
      "Have another agent review a run's change, read-only, in a fresh conversation. The review is a run of its own.",
    parameters: z.strictObject({ run: phrase, agent: z.optional(phrase) }),
    annotations: ASKS,
    answer: ({ run, agent }, call) =>
      call.start((id, signal) => startReview(call.bounds.run(run).draft.run, { agent, id }, signal)),
  }),
  tool({
    name: "errand_agents",
    description: "List the agents, and the postures, checks and folders that errand_run may use.",
    parameters: z.strictObject({}),
    annotations: READS,
    async answer(_, { bounds }) {
      const agents = await listAgents();
      const { config, file, warnings } = loadProject(bounds.folder);
      return reply({
        agents: agents.map(({ id, description, model, installed, codes }) => ({
          id,
          description,
          model,
          installed,
          codes,
        })),
        postures: POSTURES.filter((posture) => !bounds.excessOf(permissionsOf(posture), config)),
        test: file.test,
        checks: Object.keys(config.checks),
        roots: bounds.roots,
        warnings: warnings.length > 0 ? warnings : undefined,
      });
    },
  }),
];

async function runsWithin(bounds: Bounds): Promise<Reply> {
  const warnings: string[] = [];
  const records = recentRuns(undefined, ({ message }) => warnings.push(message));
  const runs = await summariseRuns(records, RECENT_RUNS, (record) => bounds.covers(record));
  return reply({
    warnings: warnings.length > 0 ? warnings : undefined,
    runs: runs.map(({ run, agent, outcome, title, startedAt }) => ({ run, agent, outcome, title, startedAt })),
  });
}
