import { startWith } from "../../api/run.ts";
import { findAgent } from "../../config/agents.ts";
import { loadConfig } from "../../config/config.ts";
import { Failure } from "../../core/failure.ts";
import type { RunHandle } from "../../core/handle.ts";
import type { Receipt } from "../../core/receipt.ts";
import type { RunRequest } from "../../core/request.ts";
import { DEFAULT_TIMEOUT_MS, LATEST_DATE } from "../../run/resolve.ts";

export type RaceRequest = Omit<RunRequest, "agent" | "worktree" | "session" | "conversation" | "model">;

/** Starts one task on several agents, each in its own worktree, with one deadline and equal shares of one budget. */
export async function startRace(
  agents: readonly string[],
  request: RaceRequest,
  signal?: AbortSignal,
): Promise<RunHandle[]> {
  if (agents.length < 2)
    throw new Failure("usage", "A race needs two agents or more.", { remedy: "Give -a once for each." });
  // All are looked up first, so that a misspelt one starts none.
  const config = loadConfig();
  const ids = agents.map((agent) => findAgent(agent, config).id);
  const { timeoutMs = DEFAULT_TIMEOUT_MS, maxTokens } = request;
  const deadline = new Date(Math.min(Date.now() + timeoutMs, request.deadline?.getTime() ?? LATEST_DATE));
  const share = maxTokens === undefined ? undefined : Math.max(1, Math.floor(maxTokens / ids.length));
  return Promise.all(
    ids.map((agent) => startWith({ ...request, agent, worktree: true, deadline, maxTokens: share }, { signal })),
  );
}

/** Waits for a race, and returns its receipts, best first. With `first`, the first to pass cancels the rest. */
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
  return receipts.sort((a, b) => rank(a) - rank(b) || (a.endedAt ?? "~").localeCompare(b.endedAt ?? "~"));
}
