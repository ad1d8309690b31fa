import { existsSync } from "node:fs";
import { Failure } from "../core/failure.ts";
import { hasShape, type Shape } from "../core/json.ts";
import { readRecord } from "../system/files.ts";

// The records that guard work. One that cannot be read is never taken for one that says "nothing".

/** Hears of each damaged record that a listing leaves out. */
export type OnDamage = (failure: Failure) => void;

/** A record, or undefined if it is missing or damaged. */
export function readIfWhole<T>(path: string, shape: Shape): T | undefined {
  try {
    const record = readRecord<T>(path);
    return hasShape(record, shape) ? record : undefined;
  } catch (error) {
    // A folder that cannot be entered is no damage to this file.
    if (!existsSync(path)) throw error;
    return undefined;
  }
}

/** A record, or undefined if it is missing. A damaged one throws. */
export function readWhole<T>(path: string, shape: Shape): T | undefined {
  // In this order, since a record may appear at any moment.
  const wasThere = existsSync(path);
  const record = readIfWhole<T>(path, shape);
  if (!record && wasThere && existsSync(path)) throw damaged(path);
  return record;
}

export function damaged(path: string, workIsAt?: string): Failure {
  const where = workIsAt ? ` The work is still in ${workIsAt}.` : "";
  return new Failure("damaged", `The record ${path} is ${existsSync(path) ? "damaged" : "missing"}.${where}`, {
    remedy: "Restore it from a backup. errand deletes nothing that it guards, unless you add --force to `prune`.",
  });
}
