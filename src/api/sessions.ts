import { Failure, messageOf } from "../core/failure.ts";
import { isOver, type Outcome } from "../core/outcome.ts";
import type { Posture } from "../core/permissions.ts";
import type { Change, Receipt } from "../core/receipt.ts";
import { layout } from "../store/layout.ts";
import { damageOfRun, type RunRecord } from "../store/runs.ts";
import {
  allSessions,
  findSession,
  findSessionId,
  readSession,
  recordsOf,
  runsOf,
  type Session,
} from "../store/sessions.ts";
import { scopeOf } from "../system/paths.ts";
import { unappliedChanges, workspaceOf } from "../workspace/worktree.ts";
import { eraseSession } from "./erase.ts";
import { flag, LISTING, type Listing, validOptions, WHERE, type Where } from "./options.ts";
import { freshReceipt } from "./runs.ts";

export interface SessionSummary {
  session: string;
  name: string | null;
  agent: string;
  posture: Posture;
  conversation: string | null;
  /** The user's repository or folder, in which `name` means this session. */
  scope: string;
  workspace: Receipt["workspace"];
  /** The start of its first prompt. */
  title: string;
  /** That of the run under way, or else of the newest. Null if it has none. */
  outcome: Outcome | null;
  runCount: number;
  createdAt: string;
  /** When a run of it last started or ended. */
  updatedAt: string;
}

export interface SessionDetails extends SessionSummary {
  /** Oldest first. */
  runs: (Pick<Receipt, "run" | "outcome" | "startedAt" | "endedAt"> & { title: string; chat: boolean })[];
  /** What its worktree holds that has not been applied. Null without a worktree, or if that cannot be read. */
  unapplied: Change[] | null;
  /** For a gateway's session: the file with this machine's copy of what was said. */
  history?: string;
  warnings: string[];
}

interface Run {
  record: RunRecord;
  receipt: Receipt;
}

/** The most recently used first: everywhere, or `here`, in the repository or folder of `cwd`. */
export async function listSessions(options: Listing = {}): Promise<SessionSummary[]> {
  const { here, cwd, onDamage } = validOptions(LISTING, options);
  const scope = here ? scopeOf(cwd) : undefined;
  const summaries: SessionSummary[] = [];
  for (const session of allSessions(onDamage)) {
    if (session.scope === (scope ?? session.scope)) summaries.push(summarise(session, await runsWithReceipts(session)));
  }
  return summaries.sort((a, b) => Date.parse(b.updatedAt) - Date.parse(a.updatedAt));
}

/** A session by its name, its id or a start of that, one of its runs, or `last`. */
export async function showSession(reference: string, where: Where = {}): Promise<SessionDetails> {
  const session = requireSession(reference, validOptions(WHERE, where).cwd);
  const found = await runsWithReceipts(session);
  const runs = found.map(({ record, receipt: { run, outcome, startedAt, endedAt } }) => {
    return { run, outcome, title: record.title, chat: record.chat === true, startedAt, endedAt };
  });
  const details = {
    ...summarise(session, found),
    runs,
    unapplied: null,
    warnings: runsOf(session.id).flatMap((run) => damageOfRun(run)?.message ?? []),
    ...(session.gateway && { history: layout.session(session.id, "history.md") }),
  };
  try {
    return session.worktree ? { ...details, unapplied: await unappliedChanges(session.id) } : details;
  } catch (error) {
    return { ...details, warnings: [...details.warnings, `Its worktree cannot be read: ${messageOf(error)}`] };
  }
}

/** Deletes a session with its runs and its worktree. Unapplied work stops it, unless `force`. The agent's own conversation stays. */
export async function deleteSession(
  reference: string,
  options: Where & { force?: boolean } = {},
): Promise<{ session: string; name: string | null; runs: string[] }> {
  const { force = false, cwd } = validOptions({ force: flag, ...WHERE }, options);
  // By its id alone, since a damaged session can be deleted too.
  const session = findSessionId(reference, scopeOf(cwd)) ?? requireSession(reference, cwd).id;
  const [name, runs] = [readSession(session)?.name ?? null, recordsOf(session).map(({ draft }) => draft.run)];
  await eraseSession(session, { force });
  return { session, name, runs };
}

/** @internal The session with this name here, this id or a start of it, or that of this run. */
export function requireSession(reference: string, cwd?: string): Session {
  const session = findSession(reference, scopeOf(cwd));
  if (session) return session;
  throw new Failure("not_found", `There is no session "${reference}".`, {
    remedy: "`errand session list` lists them. A name counts only in its own repository or folder.",
  });
}

/** @internal A session's runs that have not been pruned, oldest first. */
export async function runsWithReceipts({ id }: Session): Promise<Run[]> {
  const runs: Run[] = [];
  for (const record of recordsOf(id)) {
    // Without the answer, which can be a megabyte for each.
    runs.push({ record, receipt: { ...(await freshReceipt(record)), answer: "", structured: null } });
  }
  return runs;
}

function summarise(session: Session, runs: readonly Run[]): SessionSummary {
  const { id, name, agent, habits, conversation, scope, createdAt } = session;
  const receipts = runs.map(({ receipt }) => receipt);
  const times = receipts.map(({ startedAt, endedAt }) => endedAt ?? startedAt);
  return {
    session: id,
    name,
    agent,
    posture: habits.posture,
    conversation,
    scope,
    workspace: workspaceOf(session),
    title: runs[0]?.record.title ?? "",
    outcome: (receipts.find(({ outcome }) => !isOver(outcome)) ?? receipts.at(-1))?.outcome ?? null,
    runCount: runs.length,
    createdAt,
    updatedAt: times.sort().at(-1) ?? createdAt,
  };
}
