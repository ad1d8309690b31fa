import { existsSync } from "node:fs";
import * as z from "zod/mini";
import { accessAt } from "../client/access.ts";
import type { Usage } from "../core/event.ts";
import type { RunHandle } from "../core/handle.ts";
import type { Outcome } from "../core/outcome.ts";
import type { Posture } from "../core/permissions.ts";
import type { Receipt } from "../core/receipt.ts";
import { gatewayHandle } from "../features/gateway/handle.ts";
import { withReviews } from "../features/review/reviews.ts";
import { currentReceipt, growthOf } from "../run/follow.ts";
import { askKeeper } from "../run/keeper/protocol.ts";
import { hasEnded, readEvents, replay } from "../store/events.ts";
import { layout } from "../store/layout.ts";
import { findRun, type RunRecord, readRun, recentRuns } from "../store/runs.ts";
import { EVERYWHERE, readSession, runsOf, sessionOfConversation } from "../store/sessions.ts";
import { ifPresent, listFolder, readText } from "../system/files.ts";
import { fromBytes } from "../system/git.ts";
import { Tail } from "../system/growing-file.ts";
import { isId } from "../system/ids.ts";
import { scopeOf } from "../system/paths.ts";
import { withTimeLimit } from "../system/timing.ts";
import { recordedUnapplied } from "../workspace/live-tree.ts";
import { LISTING, type Listing, validOptions, type Where } from "./options.ts";

export interface RunSummary {
  run: string;
  session: string;
  /** The session's name, if it has one. */
  name: string | null;
  agent: string;
  posture: Posture;
  outcome: Outcome;
  /** The start of the prompt. */
  title: string;
  workspace: string;
  usage: Usage;
  /** How many of the files that it changed in a worktree have not been applied. Null if that is not known. */
  unapplied: number | null;
  /** Present while it waits for this earlier run of its session. */
  queuedBehind?: string;
  startedAt: string;
  endedAt: string | null;
}

/** A run by its id or a unique prefix, or the newest of the session with this name; `last` is the newest in the repository or folder of `cwd`. */
export function openRun(reference: string, options: Where = {}): RunHandle {
  return handleOf(recordOf(reference, options.cwd));
}

/** @internal A run is found by its id even from a folder that has been deleted. */
export function recordOf(reference: string, cwd?: string): RunRecord {
  if (reference === "last") return findRun(reference, scopeOf(cwd));
  return findRun(runsNamed(reference, cwd).at(-1) ?? reference, EVERYWHERE);
}

/** @internal For a session's name, those of its runs that have not ended, oldest first. None for any other reference. */
export function openUnfinished(reference: string, cwd?: string): RunHandle[] {
  return runsNamed(reference, cwd).flatMap((run) => (hasEnded(run) ? [] : openRun(run)));
}

/** A name outranks the start of an id, which it may be by chance, but not a whole one. */
function runsNamed(reference: string, cwd?: string): string[] {
  const isRun = reference === "last" || (isId(reference) && existsSync(layout.run(reference)));
  const scope = isRun ? undefined : ifPresent(() => scopeOf(cwd));
  const session =
    scope && (readText(layout.sessionName(scope, reference)) ?? (isId(reference) ? reference : undefined));
  return session ? runsOf(session) : [];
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
    summaries.push(await summaryOf(record));
    if (summaries.length >= limit) break;
  }
  return summaries;
}

/** @internal */
export async function summaryOf(record: RunRecord): Promise<RunSummary> {
  const receipt = await freshReceipt(record);
  const { run, session, agent, posture, outcome, workspace, usage, queuedBehind, startedAt, endedAt } = receipt;
  return {
    run,
    session,
    name: readSession(session)?.name ?? null,
    agent: agent.id,
    posture: posture.name,
    outcome,
    title: record.title,
    workspace: workspace.path,
    usage,
    unapplied: await unappliedOf(receipt).catch(() => null),
    ...(queuedBehind && { queuedBehind }),
    startedAt,
    endedAt,
  };
}

async function unappliedOf({ session, workspace, changes }: Receipt): Promise<number | null> {
  if (!workspace.worktree || changes?.length === 0) return 0;
  const pending = changes && new Set((await recordedUnapplied(session)).map(fromBytes));
  return pending && (changes?.filter(({ path }) => pending.has(path)).length ?? null);
}

/** @internal How the newest runs here, or their sessions, can be named. It reads no receipt, and asks no keeper. */
export function recentIds(noun: "run" | "session"): string[] {
  const ids = new Set<string>();
  for (const { draft } of recentRuns(scopeOf())) {
    const name = readSession(draft.session)?.name;
    if (noun === "run") ids.add(draft.run);
    if (name || noun === "session") ids.add(name ?? draft.session);
    if (ids.size >= 20) break;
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
    if (follow && record.draft.gateway?.run) await handleOf(record).wait();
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
      if (keeper) await askKeeper(keeper, { op: "cancel", run: draft.run });
      return handle.wait(options);
    },
    async decide(allowed, approval) {
      const reply = keeper ? await askKeeper(keeper, { op: "decide", run: draft.run, approval, allowed }) : undefined;
      return reply?.decided ?? null;
    },
  };
  return handle;
}
