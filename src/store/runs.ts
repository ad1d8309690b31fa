import { existsSync, mkdirSync } from "node:fs";
import { Failure } from "../core/failure.ts";
import type { Shape } from "../core/json.ts";
import type { Receipt } from "../core/receipt.ts";
import { append, appendLine, create, linesFromEnd, listFolder, replace } from "../system/files.ts";
import { newId } from "../system/ids.ts";
import { platform } from "../system/platform/index.ts";
import { layout } from "./layout.ts";
import { damaged, type OnDamage, readIfWhole } from "./records.ts";

/** A run's request.json. */
export interface RunRecord {
  version: 1;
  /** The keeper that took the run. Null for one that was refused before any did, or is on a gateway. */
  keeper: string | null;
  /** The start of the prompt. */
  title: string;
  /** The repository or folder that the run belongs to. */
  scope: string;
  /** For a review: the run that it is of, and the tree that it saw. */
  reviews?: { run: string; tree: string };
  /** Set if a person had this run in the agent's own interface, so that its events hold no text, tools or usage. */
  chat?: true;
  /** Set for a sealed run. It is in no history, so that deleting it leaves no trace. */
  sealed?: true;
  /** Set if its keeper takes words for the agent. One from before `errand tell` would die of them. */
  canBeTold?: boolean;
  /** The receipt before anything happened. The run's events are folded onto it. */
  draft: Receipt;
}

const RECEIPT: Shape = {
  run: "string",
  session: "string",
  outcome: "string",
  startedAt: "string",
  warnings: "array",
  agent: { id: "string" },
  posture: { name: "string" },
  workspace: { path: "string" },
};
const RECORD: Shape = { title: "string", scope: "string", draft: RECEIPT };

export function unusedRunId(): string {
  const id = newId();
  return existsSync(layout.run(id)) ? unusedRunId() : id;
}

/** Makes a run known. `prompt` must already have its secrets masked. */
export function createRun(record: RunRecord, prompt: string): void {
  const { run, startedAt } = record.draft;
  mkdirSync(layout.runs(), { recursive: true, mode: 0o700 });
  mkdirSync(layout.run(run), { mode: 0o700 });
  append(layout.run(run, "prompt"), prompt);
  append(layout.run(run, "log"), "");
  // Listed before it exists, so that no kill leaves a run that no list shows. Readers skip a line without a run.
  const histories = record.sealed ? [] : [layout.history(), layout.history(record.scope)];
  for (const history of histories) appendLine(history, `${run} ${startedAt}`);
  replace(layout.run(run, "request"), JSON.stringify(record));
  if (!record.sealed) platform.point(layout.latestLog(), layout.run(run, "log"));
}

/** Undefined also if it is damaged, which `damageOfRun` tells. */
export function readRun(id: string): RunRecord | undefined {
  return readIfWhole(layout.run(id, "request"), RECORD);
}

/** Why a run that did exist cannot be read. One that is only half made has neither a receipt nor a snapshot. */
export function damageOfRun(id: string): Failure | undefined {
  const didExist = (["request", "receipt", "snapshot"] as const).some((file) => existsSync(layout.run(id, file)));
  return didExist && !readRun(id) ? damaged(layout.run(id, "request")) : undefined;
}

export function storedReceipt(id: string): Receipt | undefined {
  return readIfWhole(layout.run(id, "receipt"), RECEIPT);
}

/** Stores a run's receipt, and returns the one that stands: the first to be written is final. */
export function storeReceipt(receipt: Receipt): Receipt {
  const path = layout.run(receipt.run, "receipt");
  const content = `${JSON.stringify(receipt, null, 2)}\n`;
  const earlier = create(path, content) ? receipt : storedReceipt(receipt.run);
  if (!earlier) replace(path, content);
  return earlier ?? receipt;
}

/** Runs, newest first. The cost is that of the runs taken, not of the history. */
export function* recentRuns(scope?: string, onDamage?: OnDamage): Generator<RunRecord> {
  for (const line of linesFromEnd(layout.history(scope))) {
    const id = line.split(" ", 1)[0] || "-";
    const record = readRun(id);
    const damage = record || !onDamage ? undefined : damageOfRun(id);
    if (record) yield record;
    else if (damage) onDamage?.(damage);
  }
}

/** The run with this id or unique prefix; or, for `last`, the newest one in `scope`. */
export function findRun(reference: string, scope: string): RunRecord {
  const id = reference === "last" ? "-" : (matchId(reference, layout.runs(), "run") ?? "-");
  // The run before a damaged one must not stand in for it.
  const refuse = (damage: Failure): never => {
    throw damage;
  };
  const [record] = reference === "last" ? recentRuns(scope, refuse) : [readRun(id)];
  if (record) return record;
  const message = reference === "last" ? `There is no run yet in ${scope}.` : `There is no run "${reference}".`;
  throw damageOfRun(id) ?? new Failure("not_found", message, { remedy: "`errand runs` lists them." });
}

/** The one id in `folder` that starts with `prefix`, if any. */
export function matchId(prefix: string, folder: string, noun: string): string | undefined {
  const start = prefix.trim().toLowerCase();
  if (!/^[0-9a-f]{1,8}$/.test(start)) return undefined;
  if (start.length === 8) return start;
  const matches = listFolder(folder).filter((id) => id.startsWith(start));
  if (matches.length < 2) return matches[0];
  throw new Failure("usage", `"${prefix}" starts the id of more than one ${noun}: ${matches.slice(0, 5).join(", ")}.`, {
    remedy: "Give more of the id.",
  });
}
