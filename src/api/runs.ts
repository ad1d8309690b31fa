import { existsSync } from "node:fs";
import * as z from "zod/mini";
import type { RunHandle } from "../core/handle.ts";
import type { Outcome } from "../core/outcome.ts";
import type { Posture } from "../core/permissions.ts";
import type { Receipt } from "../core/receipt.ts";
import { accessAt } from "../features/gateway/access.ts";
import { gatewayHandle } from "../features/gateway/handle.ts";
import { withReviews } from "../features/review/reviews.ts";
import { currentReceipt, growthOf } from "../run/follow.ts";
import { tell } from "../run/keeper/protocol.ts";
import { readEvents, replay } from "../store/events.ts";
import { layout } from "../store/layout.ts";
import { findRun, type RunRecord, readRun, recentRuns } from "../store/runs.ts";
import { EVERYWHERE, readSession, sessionOfConversation } from "../store/sessions.ts";
import { listFolder } from "../system/files.ts";
import { Tail } from "../system/growing-file.ts";
import { scopeOf } from "../system/paths.ts";
import { withTimeLimit } from "../system/timing.ts";
import { LISTING, type Listing, validOptions, type Where } from "./options.ts";

export interface RunSummary {
  run: string;
  session: string;
  agent: string;
  posture: Posture;
  outcome: Outcome;
  /** The start of the prompt. */
  title: string;
  workspace: string;
  startedAt: string;
  endedAt: string | null;
}

/** A run by its id or a unique prefix; `last` is the newest in the repository or folder of `cwd`. */
export function openRun(reference: string, options: Where = {}): RunHandle {
  return handleOf(recordOf(reference, options.cwd));
}

/** @internal Only `last` looks at `cwd`, so a run is found by its id even from a folder that has been deleted. */
export function recordOf(reference: string, cwd?: string): RunRecord {
  return findRun(reference, reference === "last" ? scopeOf(cwd) : EVERYWHERE);
}

/** The newest runs first: everywhere, or `here`, in the repository or folder of `cwd`. `limit` defaults to 25. */
export async function listRuns(options: Listing & { limit?: number } = {}): Promise<RunSummary[]> {
  const shape = { limit: z.optional(z.int().check(z.positive())), ...LISTING };
  const { limit = 25, here, cwd, onDamage } = validOptions(shape, options);
  return summariseRuns(recentRuns(here ? scopeOf(cwd) : undefined, onDamage), limit);
}

/** @internal */
export async function summariseRuns(
  records: Iterable<RunRecord>,
  limit: number,
  only?: (record: RunRecord) => boolean,
): Promise<RunSummary[]> {
  const summaries: RunSummary[] = [];
  for (const record of records) {
    if (only && !only(record)) continue;
    const { run, session, agent, posture, outcome, workspace, startedAt, endedAt } = await freshReceipt(record);
    summaries.push({
      run,
      session,
      agent: agent.id,
      posture: posture.name,
      outcome,
      title: record.title,
      workspace: workspace.path,
      startedAt,
      endedAt,
    });
    if (summaries.length >= limit) break;
  }
  return summaries;
}

/** @internal How the newest runs here, or their sessions, can be named. It reads no receipt, and asks no keeper. */
export function recentIds(noun: "run" | "session"): string[] {
  const ids = new Set<string>();
  for (const { draft } of recentRuns(scopeOf())) {
    if (ids.add(noun === "run" ? draft.run : (readSession(draft.session)?.name ?? draft.session)).size === 20) break;
  }
  return [...ids];
}

/** @internal A run's readable log, in pieces; with `follow`, until the run ends. Undefined if the log has expired. */
export function readLog(reference: string, follow: boolean): AsyncIterable<string> | undefined {
  const record = recordOf(reference);
  const path = layout.run(record.draft.run, "log");
  if (!existsSync(path)) return undefined;
  const tail = new Tail(path);
  return (async function* () {
    if (follow && record.draft.gateway) await handleOf(record).wait();
    else if (follow) for await (const _ of growthOf(record, {})) yield* tail.pieces();
    await freshReceipt(record);
    yield* tail.pieces();
  })();
}

/** @internal What `--session` takes, here, to continue a run's conversation; undefined if it has none to continue. */
export function sessionToContinue({ session, conversation, outcome }: Receipt): string | undefined {
  const record = conversation && outcome !== "not_run" ? readSession(session) : undefined;
  return record && (record.scope === scopeOf() ? (record.name ?? record.id) : record.id);
}

/** @internal The session in which an agent has this conversation, in any folder, also during its first run. */
export function sessionHolding(conversation: string, agent: string, cwd: string): string | undefined {
  const isFirstRun = (record: RunRecord): boolean => replay(record).receipt.conversation === conversation;
  const running = (): RunRecord[] => listFolder(layout.active()).flatMap((run) => readRun(run) ?? []);
  const session =
    sessionOfConversation(conversation, scopeOf(cwd)) ??
    sessionOfConversation(conversation, EVERYWHERE) ??
    readSession(running().find(isFirstRun)?.draft.session ?? "-");
  return session?.agent === agent ? session.id : undefined;
}

/** @internal A run's receipt, from its gateway if that has it. */
export function freshReceipt(record: RunRecord): Promise<Receipt> {
  return record.draft.gateway ? handleOf(record).receipt() : currentReceipt(record);
}

/** @internal */
export function handleOf(
  record: RunRecord,
  { refusal, attends }: { refusal?: Receipt; attends?: boolean } = {},
): RunHandle {
  const { keeper, draft } = record;
  const { run: theirs, base = "" } = draft.gateway ?? {};
  if (theirs) return gatewayHandle(record, () => accessAt(base));
  const receipt = async (): Promise<Receipt> => refusal ?? withReviews(record, await currentReceipt(record));
  const handle: RunHandle = {
    id: draft.run,
    receipt,
    async *events({ signal } = {}) {
      const tail = new Tail(layout.run(draft.run, "events"));
      for await (const _ of growthOf(record, { signal, attends })) yield* readEvents(tail, { text: true });
    },
    async wait(options = {}) {
      await withTimeLimit(options.timeoutMs, options.signal, async (signal) => {
        for await (const _ of growthOf(record, { signal }));
      });
      return receipt();
    },
    async cancel(options) {
      if (keeper) await tell(keeper, { op: "cancel", run: draft.run });
      return handle.wait(options);
    },
    async decide(allowed, approval) {
      const reply = keeper ? await tell(keeper, { op: "decide", run: draft.run, approval, allowed }) : undefined;
      return reply?.decided ?? null;
    },
  };
  return handle;
}
