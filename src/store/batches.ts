import { existsSync } from "node:fs";
import type { BatchReceipt } from "../core/batch.ts";
import { listFolder, readRecord, readText, replace } from "../system/files.ts";
import { isId, newId } from "../system/ids.ts";
import { isAlive, leaseHolder } from "../system/lease.ts";
import { passedThrough } from "../system/memory.ts";
import { isRunning, platform } from "../system/platform/index.ts";
import type { Root } from "../system/platform/platform.ts";
import { layout } from "./layout.ts";
import { readIfWhole } from "./records.ts";

/** No run has it either, since the same commands take both. */
export function unusedBatchId(): string {
  const id = newId();
  return existsSync(layout.batch(id)) || existsSync(layout.run(id)) ? unusedBatchId() : id;
}

export function batchIds(): string[] {
  return listFolder(layout.batches()).filter(isId);
}

/** Undefined also if it is damaged. It guards no work: the branch says what has landed. */
export function readBatch(id: string): BatchReceipt | undefined {
  return readIfWhole(layout.batch(id, "state.json"), { branch: "string", root: "string", tasks: "array" });
}

export function writeBatch(receipt: BatchReceipt): void {
  const json = JSON.stringify(receipt);
  replace(layout.batch(receipt.batch, "state.json"), json);
  passedThrough(json.length);
}

export function batchOfBranch(scope: string, branch: string): string | undefined {
  return readText(layout.batchOfBranch(scope, branch));
}

/** The address of a batch's supervisor, if that lives. */
export async function supervisorOf(id: string): Promise<string | undefined> {
  const holder = leaseHolder(layout.batch(id, "leases"));
  return holder && (await isAlive(holder)) ? holder : undefined;
}

/** Notes the process that would start a batch's supervisor again if that were killed. */
export function noteGuard(id: string, pid: number): void {
  replace(layout.batch(id, "guard.json"), JSON.stringify({ version: 1, ...platform.identify(pid) }));
}

/** Whether a batch has a supervisor, or is about to have a new one. */
export async function isSupervised(id: string): Promise<boolean> {
  const guard = readRecord<Root>(layout.batch(id, "guard.json"));
  return (guard !== undefined && isRunning(guard)) || (await supervisorOf(id)) !== undefined;
}
