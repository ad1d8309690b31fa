import type { Config } from "../../config/config.ts";
import { Failure } from "../../core/failure.ts";
import type { RunHandle } from "../../core/handle.ts";
import { PROOF_VERDICTS } from "../../core/proof.ts";
import type { Receipt } from "../../core/receipt.ts";
import type { RunRequest } from "../../core/request.ts";
import { deadlineOf } from "../../run/deadline.ts";
import { coderFinder } from "../gateway/coders.ts";

/** One task for several agents. */
export interface RaceRequest
  extends Omit<RunRequest, "agent" | "worktree" | "session" | "conversation" | "model" | "sealed"> {
  /** Two or more. Each works in a worktree of its own, and gets an equal share of `maxTokens`. */
  agents: string[];
}

/** @internal A request for each of a race's agents, all with one deadline. */
export async function raceRequests({ agents, ...request }: RaceRequest, config: Config): Promise<RunRequest[]> {
  if (agents.length < 2)
    throw new Failure("usage", "A race needs two agents or more.", { remedy: "Give -a once for each." });
  const find = await coderFinder(agents, config);
  const { maxTokens } = request;
  const deadline = new Date(deadlineOf(request));
  const share = maxTokens === undefined ? undefined : Math.max(1, Math.floor(maxTokens / agents.length));
  return agents.map((name) => ({
    ...request,
    agent: find(name).id,
    worktree: true,
    deadline,
    maxTokens: share,
  }));
}

/** @internal Waits for a race, and returns its receipts, best first. With `first`, the first to pass cancels the rest. */
export async function finishRace(
  handles: readonly RunHandle[],
  { first, signal, onFinish }: { first: boolean; signal?: AbortSignal; onFinish?(receipt: Receipt): void },
): Promise<Receipt[]> {
  const receipts = await Promise.all(
    handles.map(async (handle) => {
      const receipt = await handle.wait({ signal });
      onFinish?.(receipt);
      if (first && receipt.outcome === "completed") await Promise.all(handles.map((other) => other.cancel({ signal })));
      return receipt;
    }),
  );
  const rank = ({ outcome }: Receipt): number => (outcome === "completed" ? 0 : outcome === "check_failed" ? 1 : 2);
  const grade = ({ proof }: Receipt): number => (proof ? PROOF_VERDICTS.indexOf(proof.verdict) : PROOF_VERDICTS.length);
  return receipts.sort(
    (a, b) => rank(a) - rank(b) || grade(a) - grade(b) || (a.endedAt ?? "~").localeCompare(b.endedAt ?? "~"),
  );
}
