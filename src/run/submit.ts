import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../core/failure.ts";
import { layout } from "../store/layout.ts";
import { type RunRecord, readRun } from "../store/runs.ts";
import { createSession } from "../store/sessions.ts";
import { startDetached } from "../system/detached.ts";
import { newId } from "../system/ids.ts";
import { buildId } from "../system/install.ts";
import { leaseHolder } from "../system/lease.ts";
import { LATE } from "./deadline.ts";
import { askKeeper, type Greeting } from "./keeper/protocol.ts";
import { type Refusal, refuseFor } from "./refusal.ts";
import type { RunSpec } from "./spec.ts";

/**
 * Hands a run to its session's keeper. Once this resolves to its record, the run no longer needs this process.
 * Undefined if another caller has just started a session of the same name: the request must be resolved again.
 */
export async function submit(spec: RunSpec, signal?: AbortSignal): Promise<RunRecord | Refusal | undefined> {
  try {
    signal?.throwIfAborted();
    if (spec.isNewSession && !createSession(spec.session)) return undefined;
    return await deliver(spec);
  } catch (error) {
    return readRun(spec.id) ?? refuseFor(spec, error, signal);
  }
}

async function deliver(spec: RunSpec): Promise<RunRecord> {
  while (Date.now() < spec.deadline) {
    const holder = leaseHolder(layout.session(spec.session.id, "leases"));
    const reply =
      holder === undefined ? undefined : await askKeeper(holder, { op: "submit", release: buildId(), spec });
    if (reply?.problem) throw Failure.from(reply.problem);
    // Also without a reply: a keeper that died after taking the run must not lead to a second one.
    const stored = readRun(spec.id);
    if (stored) return stored;
    if (reply || !(await startKeeper(spec.session.id))) await sleep(25);
  }
  throw Failure.from(LATE);
}

/** Resolves when a new keeper is listening, with whether it got the session. */
async function startKeeper(session: string): Promise<boolean> {
  return (await startDetached<Greeting>("keeper", [session, newId()])).leased ?? false;
}
