import type { Wording } from "../../api/delegation/report.ts";

export const WORDING: Wording = {
  next({ run, outcome, approval, workspace, changes, review, proof, queuedBehind }) {
    const wait = `errand_wait with run "${run}"`;
    if (queuedBehind) return `The run is queued behind run ${queuedBehind} of its session. Call ${wait}.`;
    if (outcome === "running") return `The run goes on. Call ${wait}.`;
    if (approval) {
      return `Only the user can decide this: ask them to run \`errand approve ${run} ${approval.id}\` or \`errand deny ${run} ${approval.id}\` in a terminal. Then call ${wait}.`;
    }
    if (proof && !proof.passed) return "The work did not pass its proof. Continue its session to have that put right.";
    return workspace.worktree && changes?.length && !review
      ? "The changes are in a private copy. Use errand_diff or errand_review, then errand_apply."
      : undefined;
  },
  more: ({ run }, offset) => `Call errand_wait with run "${run}" and offset ${offset}.`,
};
