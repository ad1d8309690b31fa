import { relative } from "node:path";
import type { Judged } from "../../checks/proof/verdict.ts";
import type { Proof } from "../../core/proof.ts";
import type { Failed } from "../../run/checks.ts";
import { criteriaOf, type Judging } from "../../run/criteria.ts";
import { latestProof } from "../../store/proofs.ts";
import { slashed } from "../../system/paths.ts";
import type { Work } from "../../workspace/work.ts";
import { limitsOfWork, type ProvingOptions, testOfWork } from "../prove/of-work.ts";
import { proveAlone, testAlone } from "../prove/standalone.ts";
import type { Subject } from "../prove/subject.ts";
import type { Setback } from "./setback.ts";

/** How merged work is judged. By default, by its session's test alone. */
export interface Standard extends ProvingOptions {
  /** A second command, with a proof of its own. */
  alsoTest?: string | undefined;
  /** Commands that must pass in a clean copy. */
  checks?: string[];
}

export interface Judgement {
  /** The one that says most. Undefined without a test. */
  proof?: Proof | undefined;
  setback?: Setback;
}

/** Proves some work as it is once merged. Its own proof stands if that was of the same trees, by the same test. */
export async function judgeMerged(work: Work, merged: Subject, standard: Standard): Promise<Judgement> {
  const { alsoTest, checks = [] } = standard;
  const limits = { ...limitsOfWork(work, standard), subject: async () => merged };
  const { project } = limits;
  const own = testOfWork(work);
  const test = standard.test || own ? criteriaOf(standard, own, project, [project.cwd]) : undefined;
  const cwd = slashed(relative(project.scope, project.cwd));
  const beside = (other: string): Judging => ({
    mayEdit: [],
    mayFail: [],
    keepTests: false,
    ...test,
    command: other,
    cwd,
    junit: undefined,
    holdout: undefined,
  });
  const stored = latestProof(work.record);
  const isKnown =
    stored?.passed &&
    JSON.stringify(test) === JSON.stringify(own) &&
    stored.before === merged.before &&
    stored.after === merged.after;

  const proofs: Proof[] = [];
  for (const each of [...(test ? [test] : []), ...(alsoTest ? [beside(alsoTest)] : [])]) {
    const judged: Judged =
      isKnown && stored.command === each.command
        ? { proof: stored, feedback: "" }
        : await proveAlone({ ...limits, test: each });
    if (!judged.proof.passed) return { proof: judged.proof, setback: { kind: "proof", ...judged } };
    proofs.push(judged.proof);
  }
  const failed: Failed[] = [];
  for (const check of checks) {
    const result = await testAlone({ ...limits, test: beside(check) });
    if (result.exitCode !== 0) failed.push({ ...result, command: check });
  }
  const saying = (verdict: Proof["verdict"]): Proof | undefined => proofs.find((each) => each.verdict === verdict);
  const proof = saying("changed") ?? saying("proven") ?? proofs[0];
  return failed.length > 0 ? { proof, setback: { kind: "checks", failed } } : { proof };
}
