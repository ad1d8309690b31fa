import * as z from "zod/mini";
import { launchBatch } from "../../api/batch.ts";
import { openBatch } from "../../api/batches.ts";
import type { Bounds } from "../../api/delegation/bounds.ts";
import { sandboxFor } from "../../api/delegation/delegate.ts";
import { positive, runParameters, waitSeconds } from "../../api/delegation/parameters.ts";
import { forModel, type Reply, reply } from "../../api/delegation/reply.ts";
import { tellRun } from "../../api/tell.ts";
import { type BatchHandle, type BatchReceipt, isDone, tallyOf } from "../../core/batch.ts";
import { DELIVERIES } from "../../core/event.ts";
import { described } from "../../core/parameters.ts";
import { phrase } from "../../core/validation.ts";
import type { Call } from "./call.ts";
import { errandWait } from "./core-tools.ts";
import { DELEGATES, READS, type Tool, tool } from "./tool.ts";

const { agent, posture, cwd, model, effort, checks } = runParameters.shape;
const count = z.int().check(z.positive());
const batch = phrase.check(z.describe("Its id or its branch"));

const task = z.strictObject({
  id: phrase,
  prompt: z.string(),
  after: described(z.array(phrase), "Ids of tasks whose code it needs"),
  agent: z.optional(phrase),
});

export const BATCH_TOOLS: Tool[] = [
  tool({
    name: "errand_batch",
    description:
      "Carry out many tasks in parallel worktrees. Each lands as a commit on a branch, once the project's test proves the merged tree. The user's files are not touched. The same call again resumes it.",
    parameters: z.strictObject({
      file: described(phrase, "Markdown, with a ## section or list item for each task; or give `tasks`"),
      tasks: z.optional(z.array(task)),
      branch: described(phrase, "Starts with errand/. Default: errand/ and the file's name"),
      base: described(phrase, "Default: HEAD"),
      ...{ agent, posture, cwd, model, effort, checks },
      jobs: described(count, "Default: 4"),
      fix: described(z.int().check(z.nonnegative()), "Times that a conflict or failure goes back. Default: 2"),
      fallback: described(z.array(phrase), "Agents that take over when a quota is spent"),
      review: described(z.boolean(), "Each task needs a second agent's approval"),
      max_tokens: z.optional(count),
      timeout_seconds: described(positive, "For the whole batch. Default: 12 hours"),
      wait_seconds: waitSeconds,
    }),
    annotations: DELEGATES,
    async answer({ max_tokens, timeout_seconds, wait_seconds, ...passed }, call) {
      const limits = { maxTokens: max_tokens, timeoutMs: timeout_seconds && timeout_seconds * 1000 };
      const request = { ...passed, ...limits, sandbox: await sandboxFor(passed, call.bounds) };
      return awaitBatch((await launchBatch(request, call.bounds)).handle, call, wait_seconds);
    },
  }),
  tool({
    name: "errand_batch_wait",
    description: "Wait for a batch, and return how each task stands.",
    parameters: z.strictObject({ batch, wait_seconds: waitSeconds }),
    annotations: READS,
    answer: async ({ batch, wait_seconds }, call) =>
      awaitBatch(await batchWithin(call.bounds, batch), call, wait_seconds),
  }),
  tool({
    name: "errand_batch_cancel",
    description: "Stop a batch and its runs. What has landed stays.",
    parameters: z.strictObject({ batch }),
    annotations: { destructiveHint: true, idempotentHint: true, openWorldHint: false },
    async answer({ batch }, call) {
      const handle = await batchWithin(call.bounds, batch);
      await handle.cancel({ timeoutMs: 0 });
      return awaitBatch(handle, call);
    },
  }),
  tool({
    name: "errand_tell",
    description:
      "Say something to the agent of a run that is at work: within its turn if possible, else as its next one.",
    parameters: z.strictObject({ run: phrase, text: z.string() }),
    annotations: DELEGATES,
    async answer({ run, text }, { bounds }) {
      const told = await tellRun(bounds.run(run), text, bounds);
      return reply({ ...told, note: DELIVERIES[told.delivery] });
    },
  }),
  errandWait,
];

async function batchWithin(bounds: Bounds, reference: string): Promise<BatchHandle> {
  const handle = openBatch(reference, { cwd: bounds.folder });
  bounds.locate((await handle.receipt()).root);
  return handle;
}

async function awaitBatch(handle: BatchHandle, call: Call, seconds?: number): Promise<Reply> {
  await call.during(seconds, async (signal, say) => {
    for await (const receipt of handle.updates({ signal })) say(`batch ${handle.id}: ${tallyOf(receipt)}`);
  });
  return replyOf(await handle.receipt());
}

function replyOf(receipt: BatchReceipt): Reply {
  const { batch, branch, outcome, error, test, warnings, usage, report } = receipt;
  // A long list is cut, so what needs attention goes first.
  const tasks = receipt.tasks
    .toSorted((a, b) => Number(isDone(a)) - Number(isDone(b)))
    .map(({ id, state, verdict, runs, commit, reason, activity, warnings }) => ({
      ...{ id, state, verdict, runs, commit },
      reason: reason ?? activity,
      warnings: warnings.length > 0 ? warnings : undefined,
    }));
  const next = outcome === "running" ? `The batch goes on. Call errand_batch_wait with batch "${batch}".` : undefined;
  const facts = { batch, branch, outcome, tally: tallyOf(receipt), error: error ? forModel(error) : undefined, test };
  return reply({ ...facts, warnings, usage, report, next, tasks }, error !== null);
}
