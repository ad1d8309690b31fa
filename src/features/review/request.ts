import { finishedWork } from "../../api/changes.ts";
import { type Context, startWith } from "../../api/run.ts";
import { findAgent, knownAgents, locate } from "../../config/agents.ts";
import { loadConfig } from "../../config/config.ts";
import { Failure } from "../../core/failure.ts";
import type { RunHandle } from "../../core/handle.ts";
import type { RunRequest } from "../../core/request.ts";
import { layout } from "../../store/layout.ts";
import { storedReceipt } from "../../store/runs.ts";
import { runsOf } from "../../store/sessions.ts";
import { readText } from "../../system/files.ts";
import { patchOf } from "../../workspace/work.ts";
import { REVIEW_SCHEMA, reviewPrompt } from "./reviews.ts";

export type ReviewRequest = Pick<RunRequest, "agent" | "model" | "effort" | "timeoutMs">;

/** Starts a review of a run's work, in a fresh, read-only conversation. */
export async function startReview(reference: string, request: ReviewRequest, context: Context): Promise<RunHandle> {
  const { record, work } = await finishedWork(reference);
  const { run, session, workspace, agent: author } = record.draft;
  const diff = work && (await patchOf(work));
  if (!diff?.changes.length) {
    throw new Failure("usage", `Run ${run} has no ${workspace.worktree ? "unapplied " : ""}changes to review.`, {
      remedy: "To ask about code as it is, use `errand ask`.",
    });
  }
  // A worktree's diff is that of its whole session, so its tasks are too, and its checks are the latest.
  const runs = workspace.worktree ? runsOf(session) : [run];
  const tasks = runs.flatMap((id) => readText(layout.run(id, "prompt")) || []);
  const checks = storedReceipt(runs.at(-1) ?? run)?.checks ?? [];
  const { agent, announcement } =
    request.agent === undefined ? otherAgent(author.id) : { agent: request.agent, announcement: undefined };
  const prompt = reviewPrompt(tasks, diff.patch.toString(), checks);
  return startWith(
    { ...request, agent, prompt, posture: "readonly", cwd: workspace.root, schema: REVIEW_SCHEMA },
    { ...context, reviews: { run, tree: diff.tip }, announcement },
  );
}

function otherAgent(author: string): { agent: string; announcement: string } {
  const config = loadConfig();
  const agents = knownAgents(config);
  const driver = agents.find(({ id }) => id === author)?.driver;
  const preferred = config.agent === undefined ? [] : [findAgent(config.agent, config)];
  const other = [...preferred, ...agents].find(
    (agent) => agent.id !== author && (agent.driver !== driver || driver === "acp") && locate(agent, process.env),
  );
  return other
    ? { agent: other.id, announcement: `No reviewer was named, so ${other.id} reviews what ${author} wrote.` }
    : {
        agent: author,
        announcement: `No other agent is installed, so ${author} reviews its own work, in a fresh conversation.`,
      };
}
