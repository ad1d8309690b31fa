import { join } from "node:path";
import { type Agent, knownAgents, locate, namedAgent } from "../../config/agents.ts";
import type { Config } from "../../config/config.ts";
import { Failure } from "../../core/failure.ts";
import type { Proof } from "../../core/proof.ts";
import type { Review } from "../../core/receipt.ts";
import { findingsOf, reviewSchema } from "../../core/review.ts";
import { DRIVERS } from "../../drivers/index.ts";
import { judgedAgain } from "../../run/checks.ts";
import type { FullRequest } from "../../run/request.ts";
import { layout } from "../../store/layout.ts";
import { latestProof } from "../../store/proofs.ts";
import { type RunRecord, storedReceipt } from "../../store/runs.ts";
import { runsOf } from "../../store/sessions.ts";
import { readText, replace } from "../../system/files.ts";
import { newId } from "../../system/ids.ts";
import { patchOf, type Work } from "../../workspace/work.ts";
import type { Range } from "./range.ts";
import { reviewPrompt } from "./reviews.ts";

/** A longer diff goes as a file, which the reviewer can read in parts. Agents refuse a message of a megabyte. */
const LONGEST_INLINE = 200_000;
const DIFF_NAME = "change.diff";
const IN_PLACE = "The workspace has it in place, and you may read any file for context.";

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
  const proof = [latestProof(record)].find((each) => !workspace.worktree || each?.after === diff.tip);
  const { patch, files } = delivered(diff.patch, join(layout.run(run, "snapshot"), `${diff.tip}.diff`));
  return {
    ...reviewerOf(reviewer, author.id, config),
    prompt: reviewPrompt(
      `Review a change that another agent made. ${IN_PLACE}`,
      tasks,
      patch,
      checks,
      proof && withoutHeldOut(proof),
    ),
    files,
    cwd: workspace.root,
    reviews: { run, tree: diff.tip },
  };
}

/** The same for some commits of the repository in `root`, whose messages stand for the task. */
export function rangeReviewRequest(
  range: Range,
  root: string,
  reviewer: string | undefined,
  config: Config,
): FullRequest {
  const where = range.isCheckedOut
    ? IN_PLACE
    : `The workspace holds another commit. If you can run commands, \`git show ${range.tip}:PATH\` gives a file as this change leaves it.`;
  const { patch, files } = delivered(range.patch, join(layout.temporary(newId()), DIFF_NAME));
  return {
    ...reviewerOf(reviewer, undefined, config),
    prompt: reviewPrompt(
      `Review some commits, whose messages say what their task was. ${where}`,
      range.messages,
      patch,
      [],
    ),
    files,
    cwd: root,
    reviews: { run: range.name, tree: range.tree },
  };
}

/** The follow-up that gives a review's findings to the author, under the checks that its work had. */
export function fixRequest(review: Review, { draft: { session } }: RunRecord): FullRequest {
  return {
    ...judgedAgain(session),
    prompt: `A reviewer has read your change, and asks for more.\n\n<review>\n${findingsOf(review)}\n</review>\n\nPut right each finding that is true. If one is mistaken, say why.`,
  };
}

/** A review's findings go to the author. */
function withoutHeldOut(proof: Proof): Proof {
  return {
    ...proof,
    reasons: [
      ...new Set(proof.reasons.map((reason) => (reason.includes("held-out") ? "A held-out test fails." : reason))),
    ],
  };
}

function delivered(patch: Buffer, file: string): { patch: string; files?: FullRequest["files"] } {
  if (patch.length <= LONGEST_INLINE) return { patch: patch.toString() };
  replace(file, patch);
  return { patch: `It is attached, as ${DIFF_NAME}.`, files: [{ path: file, name: DIFF_NAME }] };
}

function reviewerOf(
  named: string | undefined,
  author: string | undefined,
  config: Config,
): Omit<FullRequest, "prompt"> {
  const { agent, warnings } = named === undefined ? pickReviewer(author, config) : { agent: named, warnings: [] };
  const driver = knownAgents(config).find(({ id }) => id === agent)?.driver;
  // A gateway does not say what its agents are.
  const needsClosed = driver ? DRIVERS[driver].needsClosedSchema : agent !== undefined && !namedAgent(agent, config);
  return { agent, warnings, posture: "readonly", schema: reviewSchema(needsClosed) };
}

/** The agents that review unless one is named, in order of preference. */
export function possibleReviewers(config: Config): Agent[] {
  const installed = installedAgents(config);
  // Google's terms restrict the use of agy by other programs, so even the author comes before it.
  const unrestricted = installed.filter((agent) => agent.driver !== "agy");
  return unrestricted.length > 0 ? unrestricted : installed;
}

function installedAgents(config: Config): Agent[] {
  // It may be a gateway's.
  const preferred = [namedAgent(config.agent ?? "", config) ?? []].flat();
  return [...preferred, ...knownAgents(config)].filter((agent) => locate(agent, process.env));
}

function pickReviewer(author: string | undefined, config: Config): { agent: string | undefined; warnings: string[] } {
  const driver = knownAgents(config).find(({ id }) => id === author)?.driver;
  const isOther = (agent: Agent): boolean => agent.id !== author && (agent.driver !== driver || driver === "acp");
  const other = possibleReviewers(config).find(isOther);
  if (other)
    return {
      agent: other.id,
      warnings: [`No reviewer was named, so ${other.id} reviews ${author ? `what ${author} wrote` : "this"}.`],
    };
  const besides = driver !== "agy" && installedAgents(config).some((agent) => agent.driver === "agy") ? " but agy" : "";
  const warnings = author
    ? [`No other agent${besides} is installed, so ${author} reviews its own work, in a fresh conversation.`]
    : [];
  return { agent: author, warnings };
}
