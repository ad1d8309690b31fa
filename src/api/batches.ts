import { existsSync, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod/mini";
import { currentBatch } from "../batch/receipt.ts";
import type { BatchHandle, BatchReceipt } from "../core/batch.ts";
import { Failure } from "../core/failure.ts";
import { clearProofs } from "../features/prove/standalone.ts";
import { batchIds, batchOfBranch, isSupervised, readBatch, supervisorOf } from "../store/batches.ts";
import { layout } from "../store/layout.ts";
import { matchId, readRun } from "../store/runs.ts";
import { ifPresent } from "../system/files.ts";
import { addressOf } from "../system/lease.ts";
import { scopeOf } from "../system/paths.ts";
import { firstMessage, reach, sendMessage } from "../system/socket.ts";
import { sleepUntil, withTimeLimit } from "../system/timing.ts";
import { validOptions, WHERE, type Where } from "./options.ts";
import { handleOf } from "./runs.ts";

const LOOK_MS = 200;

/** A batch by its id, a unique start of that, or its branch in the repository of `cwd`. */
export function openBatch(reference: string, where: Where = {}): BatchHandle {
  const handle = findBatch(reference, validOptions(WHERE, where).cwd);
  if (handle) return handle;
  throw new Failure("not_found", `There is no batch "${reference}".`, { remedy: "Give its id, or its branch." });
}

/** @internal Where a run or a session could be meant too, that comes first. */
export function findBatch(reference: string, cwd?: string): BatchHandle | undefined {
  if (reference === "last" || !existsSync(layout.batches())) return undefined;
  const scope = ifPresent(() => scopeOf(cwd));
  if (scope && existsSync(layout.sessionName(scope, reference))) return undefined;
  const id = (scope && batchOfBranch(scope, reference)) ?? matchId(reference, layout.batches(), "batch");
  const isRun = (): boolean => existsSync(layout.run(matchId(reference, layout.runs(), "run") ?? "-"));
  return id && existsSync(layout.batch(id, "state.json")) && !isRun() ? batchHandle(id) : undefined;
}

/** The batches that changed last, of every repository. `limit` defaults to 25. */
export async function listBatches(options: { limit?: number } = {}): Promise<BatchReceipt[]> {
  const { limit = 25 } = validOptions({ limit: z.optional(z.int().check(z.positive())) }, options);
  const ids = batchIds().map((id) => ({ id, at: changedAt(id) }));
  const newest = ids.sort((a, b) => b.at - a.at).slice(0, limit);
  return Promise.all(newest.flatMap(({ id }) => (readBatch(id) ? currentBatch(id) : [])));
}

/** @internal */
export function batchHandle(id: string): BatchHandle {
  const handle: BatchHandle = {
    id,
    receipt: () => currentBatch(id),
    async *updates({ signal = new AbortController().signal } = {}) {
      for (let seen = 0; !signal.aborted; await sleepUntil(Date.now() + LOOK_MS, signal)) {
        const at = changedAt(id);
        if (at === seen && (await isSupervised(id))) continue;
        seen = at;
        const receipt = await currentBatch(id);
        yield receipt;
        if (receipt.outcome !== "running") return;
      }
    },
    async wait({ timeoutMs, signal: given } = {}) {
      await withTimeLimit(timeoutMs, given, async (signal) => {
        for await (const _ of handle.updates({ signal }));
      });
      return currentBatch(id);
    },
    async cancel(options) {
      await stop(id);
      return handle.wait(options);
    },
  };
  return handle;
}

async function stop(id: string): Promise<void> {
  let receipt = await currentBatch(id);
  // It may be between two supervisors.
  for (; receipt.outcome === "running"; receipt = await currentBatch(id)) {
    const supervisor = await supervisorOf(id);
    const socket = supervisor && (await reach(addressOf(supervisor)));
    if (socket) sendMessage(socket, { op: "cancel" });
    if (socket) await firstMessage(socket);
    if (readBatch(id)?.error) return;
    await sleep(LOOK_MS);
  }
  if (receipt.outcome !== "lost") return;
  // Its runs and its tests outlive a supervisor that was killed.
  const last = receipt.tasks.flatMap(({ runs }) => readRun(runs.at(-1) ?? "-") ?? []);
  await Promise.all(last.map((record) => handleOf(record).cancel()));
  await clearProofs(layout.batch(id, "proofs"), receipt.root);
}

function changedAt(id: string): number {
  return statSync(layout.batch(id, "state.json"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
}
