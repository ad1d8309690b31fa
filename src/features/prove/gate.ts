import { Failure } from "../../core/failure.ts";
import type { Proof } from "../../core/proof.ts";
import { latestProof } from "../../store/proofs.ts";
import { readSession } from "../../store/sessions.ts";
import { mergeConflict } from "../../workspace/apply/obstacles.ts";
import { spanOf, type Work } from "../../workspace/work.ts";
import { proveWork } from "./of-work.ts";
import type { Standalone } from "./standalone.ts";
import { mergedWork } from "./subject.ts";

export interface Gate extends Pick<Standalone, "signal" | "onRun"> {
  force?: boolean | undefined;
  test?: string | undefined;
  timeoutMs?: number | undefined;
}

/** Throws unless some work may be applied, as far as proofs can say. With a `test`, the merged tree is proved first. */
export async function passGate(work: Work, gate: Gate): Promise<{ proof?: Proof; warnings: string[] }> {
  const { force, test } = gate;
  const { run, session, workspace } = work.record.draft;
  const stored = latestProof(work.record);
  if (!stored && test === undefined && !readSession(session)?.habits.test) return { warnings: [] };
  const { tip } = await spanOf(work);
  if (work.state.base === tip) return { warnings: [] };
  const refuse = (proof: Proof, subject: string): string[] => {
    if (force) return [verdictOn(subject, proof)];
    throw notProved(run, verdictOn(subject, proof));
  };
  // A new proof by the same command takes the old one's place: the user may have mended what made it fail.
  const warnings = stored && !stored.passed && stored.command !== test ? refuse(stored, "this work") : [];
  if (test !== undefined) {
    const { proof } = await proveWork(work, gate, async (repository) => {
      const merged = await mergedWork(work, repository);
      if ("conflicts" in merged) throw mergeConflict(merged.conflicts, workspace.worktree);
      return merged;
    });
    return {
      proof,
      warnings: [...warnings, ...(proof.passed ? proof.warnings : refuse(proof, "your tree with this work"))],
    };
  }
  if (workspace.worktree && stored?.after !== tip)
    warnings.push(`This work has not been proved as it now stands. \`errand prove ${run}\` does that.`);
  else if (stored?.passed) warnings.push(...stored.warnings);
  return { warnings };
}

export function verdictOn(subject: string, { verdict, reasons }: Proof): string {
  return `The verdict on ${subject} is ${verdict}: ${reasons.slice(0, 3).join(" ")}`;
}

export function notProved(run: string, why: string): Failure {
  return new Failure("check_failed", `Nothing was applied. ${why}`, {
    remedy: `Have the agent put it right with \`errand run -s ${run}\`. Or add --force to apply it as it is.`,
  });
}
