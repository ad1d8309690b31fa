import { join } from "node:path";
import { findAgent, knownAgents, locate } from "../../config/agents.ts";
import type { Config } from "../../config/config.ts";
import { Failure } from "../../core/failure.ts";
import { REVIEW_SCHEMA } from "../../core/review.ts";
import type { FullRequest } from "../../run/request.ts";
import { layout } from "../../store/layout.ts";
import { type RunRecord, storedReceipt } from "../../store/runs.ts";
import { runsOf } from "../../store/sessions.ts";
import { readText, replace } from "../../system/files.ts";
import { patchOf, type Work } from "../../workspace/work.ts";
import { reviewPrompt } from "./reviews.ts";

/** A longer diff goes as a file, which the reviewer can read in parts. Agents refuse a message of a megabyte. */
const LONGEST_INLINE = 200_000;
const DIFF_NAME = "change.diff";

/** The request for a review of a run's work, in a fresh, read-only conversation. */
export async function reviewRequest(
  { record, work }: { record: RunRecord; work: Work | undefined },
  reviewer: string | undefined,
  config: Config,
): Promise<FullRequest> {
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
  const isLong = diff.patch.length > LONGEST_INLINE;
  const file = join(layout.run(run, "snapshot"), `${diff.tip}.diff`);
  if (isLong) replace(file, diff.patch);
  return {
    ...(reviewer === undefined ? otherAgent(author.id, config) : { agent: reviewer }),
    prompt: reviewPrompt(tasks, isLong ? `It is attached, as ${DIFF_NAME}.` : diff.patch.toString(), checks),
    files: isLong ? [{ path: file, name: DIFF_NAME }] : undefined,
    posture: "readonly",
    cwd: workspace.root,
    schema: REVIEW_SCHEMA,
    reviews: { run, tree: diff.tip },
  };
}

function otherAgent(author: string, config: Config): { agent: string; warnings: string[] } {
  const agents = knownAgents(config);
  const driver = agents.find(({ id }) => id === author)?.driver;
  const preferred = config.agent === undefined ? [] : [findAgent(config.agent, config)];
  const other = [...preferred, ...agents].find(
    (agent) => agent.id !== author && (agent.driver !== driver || driver === "acp") && locate(agent, process.env),
  );
  return other
    ? { agent: other.id, warnings: [`No reviewer was named, so ${other.id} reviews what ${author} wrote.`] }
    : {
        agent: author,
        warnings: [`No other agent is installed, so ${author} reviews its own work, in a fresh conversation.`],
      };
}
