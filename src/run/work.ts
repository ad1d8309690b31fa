import type { Judged } from "../checks/proof/verdict.ts";
import { type Problem, problemOf } from "../core/failure.ts";
import { noticeOf, problemOfProof } from "../core/proof.ts";
import { type Verdict, verdictOf } from "../core/settle.ts";
import { stoppedBy } from "../system/stop-signal.ts";
import type { AgentStep, TurnResult } from "./agent-step.ts";
import { Authorship } from "./authorship.ts";
import { bentChecks, type Failed, failureOf, fixPrompt, incurable, runChecks, wayOn } from "./checks.ts";
import type { Job } from "./job.ts";
import type { RunProof } from "./proof.ts";

/**
 * A turn, then the checks and the proof; and again, with their failure as the prompt, while fixes are left.
 * Whatever the agent is told meanwhile gets a turn before its work is judged for the last time.
 */
export async function work(job: Job, agent: AgentStep, proof: RunProof | undefined): Promise<TurnResult> {
  const { spec, recorder } = job;
  const authorship = new Authorship(job);
  let prompt = spec.prompt;
  const isTold = (): boolean => !job.inbox.isEmpty && !job.reason;
  for (let [turn, attempt] = [1, 0]; ; turn++) {
    const [settle, found] = await authorship.turn(() => agent.work(job, prompt));
    const result = await settle(found);
    if (result.outcome === "completed" && isTold()) {
      prompt = job.inbox.take();
      continue;
    }
    if (result.outcome !== "completed" || (spec.checks.length === 0 && !proof))
      return { ...result, warnings: [...result.warnings, ...authorship.warnings] };

    const prove = await job.windDown(async () => proof?.record());
    const failed = spec.checks.length > 0 ? await authorship.checks(result, () => runChecks(job, turn)) : [];
    const judged =
      prove && !job.reason
        ? await stoppedBy(job.signal, prove).catch((error) => job.stop(problemOf(error)))
        : undefined;
    const beyondFixing = job.reason ?? incurable(failed, spec);
    const problem = beyondFixing ?? faultOf(failed, judged || undefined, job);
    if (!beyondFixing && isTold()) {
      prompt = job.inbox.take();
      continue;
    }
    if (!problem || beyondFixing || attempt >= (spec.fix ?? 0)) {
      const notes = judged
        ? judged.proof.warnings
        : await job.windDown(() => bentChecks(job, result.changes)).catch(() => []);
      const verdict: Partial<Verdict> = problem ? verdictOf(problem) : {};
      return {
        ...result,
        ...verdict,
        proof: judged?.proof ?? null,
        warnings: [...result.warnings, ...authorship.warnings, ...notes],
      };
    }
    const faulty = judged && !judged.proof.passed ? judged : undefined;
    recorder.record({
      type: "fix",
      attempt: ++attempt,
      ...(faulty && { verdict: faulty.proof.verdict, reason: faulty.proof.reasons[0] }),
    });
    recorder.endMessage();
    prompt = [
      failed.length > 0 && fixPrompt(failed),
      faulty &&
        spec.test &&
        `Your work was tested, and the verdict is ${faulty.proof.verdict}:\n${faulty.feedback}\n\nFix the cause. ${noticeOf(spec.test)}`,
    ]
      .filter(Boolean)
      .join("\n\n");
  }
}

function faultOf(failed: readonly Failed[], judged: Judged | undefined, { spec }: Job): Problem | undefined {
  if (judged && !judged.proof.passed) return problemOfProof(judged.proof, wayOn(spec));
  return failed.length > 0 ? failureOf(failed, spec) : undefined;
}
