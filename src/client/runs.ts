import { setTimeout as sleep } from "node:timers/promises";
import type { CodingRequest } from "../core/coding.ts";
import type { RunEvent } from "../core/event.ts";
import { parseJson } from "../core/json.ts";
import { type Access, callJson, callStream, checked, GatewayFailure } from "./http.ts";
import * as wire from "./wire.ts";

const RETRY_MS = 500;
/** How long an ask that may have arrived is tried again, to learn its run. */
const ASKING_MS = 20_000;
const AWAY_MS = 60_000;

export interface Ask {
  agent: string;
  message: string;
  session: string;
  /** For a coding run: the upload that has its trees, and the rest of its request. */
  upload?: string;
  request?: CodingRequest;
}

/**
 * Has the gateway take an ask, and returns its id for the run. That is `id`, unless the gateway is an older one or
 * has a run of that name. Asking again after a break finds the same run.
 */
export async function submitAsk(access: Access, id: string, body: Ask, deadline: number): Promise<string> {
  const key = `${Date.now().toString(36)}${Math.random().toString(36).slice(1)}`;
  const until = Math.min(deadline, Date.now() + ASKING_MS);
  for (let mayHaveLanded = false; ; await sleep(RETRY_MS)) {
    const headers = {
      "idempotency-key": key,
      "errand-run-id": id,
      "errand-timeout-ms": String(Math.max(0, Math.round(deadline - Date.now()))),
    };
    try {
      for await (const { data } of callStream(access, body.upload ? "coding" : "ask", { body, headers }))
        return checked(access, wire.accepted, data).run;
      throw new GatewayFailure(
        { code: "unreachable", message: "The gateway closed the connection.", remedy: "Ask again." },
        true,
      );
    } catch (error) {
      mayHaveLanded ||= error instanceof GatewayFailure && error.mayHaveLanded;
      if (!isUnreachable(error) || !mayHaveLanded || Date.now() >= until) throw error;
    }
  }
}

/**
 * Yields a run's events and returns its receipt, taking it up where it left off after each break.
 * It returns nothing if `signal` aborts, or if the gateway cannot be reached by `until`.
 */
export async function* followRun(
  access: Access,
  run: string,
  until: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<RunEvent, wire.GatewayReceipt | undefined> {
  let last = "0";
  let isBroken = false;
  while (!signal?.aborted) {
    try {
      for await (const { event, id, data } of callStream(access, `runs/${run}`, {
        headers: { "last-event-id": last },
        signal,
      })) {
        if (event === "receipt") return checked(access, wire.receipt, data);
        const known = event === "event" ? wire.event.safeParse(parseJson(data)).data : undefined;
        last = id ?? last;
        isBroken = false;
        if (known) yield known as RunEvent;
      }
    } catch (error) {
      if (!isUnreachable(error)) throw error;
    }
    if (signal?.aborted || Date.now() >= until) break;
    if (!isBroken)
      yield { type: "retry", message: "The connection to the gateway broke.", at: new Date().toISOString() };
    isBroken = true;
    await sleep(RETRY_MS, undefined, { signal }).catch(() => {});
  }
  return undefined;
}

export function fetchReceipt(access: Access, run: string, signal: AbortSignal): Promise<wire.GatewayReceipt> {
  return callJson(access, `runs/${run}`, wire.receipt, { signal });
}

/** Tried for a moment, in case a server is restarting. */
export async function cancelRun(access: Access, run: string, triesLeft = 10): Promise<void> {
  try {
    await callJson(access, `runs/${run}/cancel`, wire.nothing, { body: {} });
  } catch (error) {
    if (!isUnreachable(error) || triesLeft === 0) throw error;
    await sleep(RETRY_MS);
    await cancelRun(access, run, triesLeft - 1);
  }
}

/** Makes a call that may be made twice, again and again while the gateway is away, as when a server restarts. */
export async function untilReached<T>(signal: AbortSignal, call: () => Promise<T>): Promise<T> {
  for (const until = Date.now() + AWAY_MS; ; await sleep(RETRY_MS, undefined, { signal })) {
    try {
      return await call();
    } catch (error) {
      if (!isUnreachable(error) || Date.now() >= until) throw error;
    }
  }
}

export function isUnreachable(error: unknown): boolean {
  return error instanceof GatewayFailure && error.code === "unreachable";
}
