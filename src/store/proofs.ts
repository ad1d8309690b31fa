import type { Proof } from "../core/proof.ts";
import { replace } from "../system/files.ts";
import { layout } from "./layout.ts";
import { readIfWhole } from "./records.ts";
import { type RunRecord, storedReceipt } from "./runs.ts";
import { runsOf } from "./sessions.ts";

/** The newest proof of a run's work: from a receipt, or from an `errand prove` since. A worktree's work is its session's. */
export function latestProof(record: RunRecord): Proof | undefined {
  for (const run of runsOfWork(record).reverse()) {
    const proof =
      readIfWhole<Proof>(layout.run(run, "proof"), { verdict: "string", reasons: "array" }) ??
      storedReceipt(run)?.proof;
    if (proof) return proof;
  }
  return undefined;
}

/** A receipt is never changed, so a later proof lies beside it. */
export function storeProof(record: RunRecord, proof: Proof): void {
  replace(layout.run(runsOfWork(record).at(-1) ?? record.draft.run, "proof"), JSON.stringify({ version: 1, ...proof }));
}

function runsOfWork({ draft: { run, session, workspace } }: RunRecord): string[] {
  return workspace.worktree ? runsOf(session) : [run];
}
