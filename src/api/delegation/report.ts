import type { Fields } from "../../core/json.ts";
import { isOver } from "../../core/outcome.ts";
import type { Receipt } from "../../core/receipt.ts";
import { findingsOf } from "../../core/review.ts";
import { readBytes, sizeOf } from "../../system/files.ts";
import { adviceForModel, type Body, bodyOf, forModel, type Reply, reply, replyWith } from "./reply.ts";

/** Of an unfinished answer. A model that polls pays for this much each time. */
const LATEST_WORDS = 400;

/** What differs between the surfaces that report a run to a model. */
export interface Wording {
  /** The bytes of a reply in both its forms, for a host that takes more than most. */
  largest?: number;
  /** What to do about a run that is still going, or has work to take. */
  next(receipt: Receipt): string | undefined;
  /** How to read its answer from an offset on. */
  more(receipt: Receipt, offset: number): string;
}

/** A receipt as a model needs it. `extra` facts go after its own. */
export function reportOf(receipt: Receipt, wording: Wording, extra: Fields = {}, offset?: number): Reply {
  const { run, outcome, error, review, proof, answerFile } = receipt;
  const some = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);
  // A later page needs none of what the first has said.
  const details = offset === undefined && {
    agent: receipt.agent.id,
    model: receipt.model.observed ?? undefined,
    posture: { name: receipt.posture.name, enforcedBy: receipt.posture.enforcedBy },
    session: receipt.session,
    conversation: receipt.conversation,
    workspace: receipt.workspace,
    changes: receipt.changes,
    denied: some(receipt.denied),
    setup: receipt.setup,
    checks: some(receipt.checks),
    proof: proof
      ? {
          verdict: proof.verdict,
          command: proof.command,
          reasons: proof.reasons.slice(0, 5).map(withoutFlags),
          tail: proof.runs.find(({ tail }) => tail)?.tail,
        }
      : undefined,
    queued_behind: receipt.queuedBehind,
    review: review && { of: review.of, verdict: review.verdict, stale: review.stale },
    approval: receipt.approval && {
      id: receipt.approval.id,
      tool: receipt.approval.tool,
      detail: receipt.approval.detail,
    },
    artifacts: some(receipt.artifacts),
    usage: receipt.usage.output === null ? undefined : receipt.usage,
    warnings: some(receipt.warnings.map(adviceForModel)),
    answer_file: answerFile,
    next: wording.next(receipt),
  };
  const facts = {
    run,
    outcome,
    error: error ? forModel({ ...error, message: proof ? withoutFlags(error.message) : error.message }) : undefined,
    ...details,
    ...extra,
    log: receipt.log,
  };
  if (!isOver(outcome)) return reply({ ...facts, answer: latestOf(receipt.answer) });
  const more = (from: number): string => wording.more(receipt, from);
  const body: Body =
    answerFile && !review
      ? { name: "answer", size: sizeOf(answerFile), read: (start, end) => readBytes(answerFile, start, end), more }
      : bodyOf("answer", Buffer.from(review ? findingsOf(review) : receipt.answer), more);
  return replyWith(facts, body, { offset, isError: outcome !== "completed", largest: wording.largest });
}

/** A calling model can make no exception to a proof. */
function withoutFlags(reason: string): string {
  return reason.replace(/ To remove a feature with its tests, add --may-edit \S+| --may-fail excuses[^.]*\./, "");
}

function latestOf(answer: string): string {
  return answer.length > LATEST_WORDS ? `…${answer.slice(-LATEST_WORDS).toWellFormed()}` : answer;
}
