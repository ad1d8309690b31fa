import type { Judged } from "../../checks/proof/verdict.ts";
import { listed } from "../../core/printable.ts";
import { type Failed, fixPrompt, judgedAgain } from "../../run/checks.ts";
import type { FullRequest } from "../../run/request.ts";
import { fromBytes } from "../../system/git.ts";
import { withTreesOf } from "../../workspace/apply-state.ts";
import { withMarkers } from "../../workspace/merge.ts";
import type { Base } from "../../workspace/update.ts";
import { spanOf, type Work } from "../../workspace/work.ts";
import { verdictOn } from "../prove/gate.ts";

/** Why some work cannot be merged as it is. Its author may be able to put that right. Names are bytes. */
export type Setback =
  | { kind: "conflict" | "markers"; files: string[] }
  | ({ kind: "proof" } & Judged)
  | { kind: "checks"; failed: Failed[] };

const MOVED = "The code has moved on since you began, and your folder has been brought up to date with it.";
const SETTLE =
  "Settle each conflict so that the aims of both sides are kept, and leave no marker. In the markers, `current` is the other side and `agent` is yours. A file without markers was deleted on one side, or is not text.";

/** The setback, if any, of a conflict that its author was given and has left in the files. */
export async function leftMarkers(work: Work): Promise<Setback | undefined> {
  const { file, state } = work;
  const { conflicts = [] } = state;
  if (conflicts.length === 0) return undefined;
  const { tip } = await spanOf(work);
  const files = await withTreesOf(file, state, (git) => withMarkers(git, tip, conflicts));
  return files.length > 0 ? { kind: "markers", files } : undefined;
}

/** For a person. `target` is what the work was merged with. */
export function describeSetback(setback: Setback, target: string): string {
  if (setback.kind === "proof") return verdictOn(`${target} with this work`, setback.proof);
  if (setback.kind === "checks")
    return `On ${target} with this work, these checks fail: ${listed(setback.failed.map(({ command }) => `\`${command}\``))}.`;
  const files = listed(setback.files.map(fromBytes), 10);
  return setback.kind === "conflict"
    ? `The work conflicts with ${target} in ${files}.`
    : `The agent has left conflict markers in ${files}.`;
}

/** The follow-up that brings a session's worktree up to `base`, and gives a setback to its author. */
export function repairRequest(session: string, setback: Setback, base: Base): FullRequest {
  return {
    ...judgedAgain(session),
    prompt: promptFor(setback),
    // Another merge would put markers inside those that are there.
    base: setback.kind === "markers" ? undefined : base,
  };
}

function promptFor(setback: Setback): string {
  if (setback.kind === "checks")
    return `${MOVED} Your work passed alone, but not together with that.\n\n${fixPrompt(setback.failed)}`;
  if (setback.kind === "proof")
    return `${MOVED} Together with that, the verdict on your work by \`${setback.proof.command}\` is ${setback.proof.verdict}:\n${setback.feedback}\n\nFix the cause, so that both your task and the newer code work.`;
  const opening =
    setback.kind === "conflict" ? `${MOVED} Your work conflicts with it in:` : "These still have conflict markers:";
  return `${opening}\n${setback.files.map((name) => `- ${fromBytes(name)}`).join("\n")}\n\n${SETTLE}`;
}
