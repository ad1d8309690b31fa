import { callJson } from "../../client/http.ts";
import { cancelRun, followRun, untilReached } from "../../client/runs.ts";
import * as wire from "../../client/wire.ts";
import type { CodingPlace } from "../../config/agents.ts";
import type { CodingResult } from "../../core/coding.ts";
import { type Verdict, verdictOf } from "../../core/settle.ts";
import { stoppedBy } from "../../system/stop-signal.ts";
import type { TurnResult } from "../agent-step.ts";
import { Authorship } from "../authorship.ts";
import type { Job } from "../job.ts";
import { receive, withOwnLogs } from "./receive.ts";
import { send } from "./send.ts";

/** How long a stopped run's worker is waited for, to bring back what it had done. */
const LAST_WORD_MS = 30_000;
/** A machine that has slept through the deadline may need long to find its network, and the work may well be done. */
const AFTER_SLEEP_MS = 600_000;
const NOT_TAKEN = "No worker took the run. All were busy, or none has a sandbox for coding runs.";

type Ending = Omit<TurnResult, "changes" | "warnings">;

/** Stands in for a run's set-up, agent, checks and proof, which a gateway's worker does. */
export async function workOnGateway(job: Job, place: CodingPlace): Promise<TurnResult> {
  const [ending, found] = await new Authorship(job).turn(async () => {
    const { run, tree } = await stoppedBy(job.signal, () => send(job, place));
    return whileWanted(job, place, run, async (signal) => {
      const receipt = await follow(job, place, run, signal);
      const { result } = await untilReached(signal, () =>
        callJson(place, `runs/${run}/result`, wire.result, { signal }),
      );
      if (result) await job.windDown(() => receive(job, result as CodingResult, tree));
      return endingOf(job, receipt, result as CodingResult | null);
    });
  });
  return { ...ending, ...found };
}

/** Passes a stop on to the gateway, after which `work` has only a moment more. */
async function whileWanted<T>(
  job: Job,
  place: CodingPlace,
  run: string,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const givenUp = new AbortController();
  void job.stopped.then(() => {
    const hasSlept = Date.now() > job.spec.deadline + LAST_WORD_MS;
    setTimeout(() => givenUp.abort(), hasSlept ? AFTER_SLEEP_MS : LAST_WORD_MS).unref();
    return untilReached(givenUp.signal, () => cancelRun(place, run)).catch(() => {});
  });
  try {
    return await work(givenUp.signal);
  } catch (error) {
    if (!givenUp.signal.aborted) throw error;
    const message = "The gateway did not answer, so any work of the run's is not here, and it may still be running.";
    job.recorder.record({ type: "warning", message });
    throw error;
  }
}

/** Records the run's events as its own, and resolves to the gateway's receipt. */
async function follow(job: Job, place: CodingPlace, run: string, signal: AbortSignal): Promise<wire.GatewayReceipt> {
  const { id, recorder } = job;
  const events = followRun(place, run, Number.POSITIVE_INFINITY, signal);
  for (let next = await events.next(); ; next = await events.next()) {
    if (next.done) return next.value ?? Promise.reject(signal.reason);
    const { at: _, ...event } = next.value;
    if (event.type === "text") recorder.text(event.text);
    else recorder.record(withOwnLogs(id, event));
  }
}

function endingOf(job: Job, receipt: wire.GatewayReceipt, result: CodingResult | null): Ending {
  const { id, spec, recorder, secrets, reason } = job;
  recorder.record({ type: "agent", model: receipt.model.observed ?? undefined, conversation: spec.session.id });
  for (const message of receipt.warnings) recorder.record({ type: "warning", message });
  if (reason?.code === "deadline" && !result) recorder.record({ type: "warning", message: NOT_TAKEN });
  // The gateway's own copy of an error leaves out whatever quotes the code.
  const { outcome, error } = { ...receipt, error: result?.error ?? receipt.error } as Verdict;
  const { structured = null, exit = null, proof = null, answer = "" } = result ?? {};
  const { gateway = { run: null } } = recorder.progress.receipt;
  return {
    // Work that ended well before the stop arrived, as while this machine slept, stands.
    ...(reason && outcome === "cancelled" ? verdictOf(reason) : withOwnLogs(id, { outcome, error })),
    ...secrets.hideIn({ structured, exit, proof: withOwnLogs(id, proof) }),
    gateway: { ...gateway, charged: receipt.gateway.charged },
    stated: () => (answer ? [answer] : undefined),
  };
}
