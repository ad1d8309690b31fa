import type { Receipt } from "errand";
import { type Insertable, sql } from "kysely";
import { newId } from "../core/ids.ts";
import { Refusal } from "../core/refusal.ts";
import type { Settings } from "../core/settings.ts";
import type { Database, Tables } from "../database/schema.ts";
import { type Agent, findAgent } from "./agents.ts";
import { addCoding, type Coding, requireCoder } from "./coding.ts";
import type { Gateway } from "./open.ts";
import { NO_CHARGE } from "./runs.ts";
import { lockBudgets, reservationFor, retryTime, type Shortfall } from "./shortfalls.ts";
import { requireUpload } from "./uploads.ts";

export interface Ask {
  userId: string;
  agent: string;
  message: string;
  session?: string | undefined;
  /** What its client calls the run. The gateway does so too, unless that is taken. */
  id?: string | undefined;
  /** The same key again means the same run. */
  key?: string | undefined;
  /** It can only shorten the agent's own. */
  timeoutMs?: number | undefined;
  /** Present for a coding run. */
  coding?: Coding | undefined;
}

/** A coding run may wait long for a worker, so its agent's limit counts only from its start. */
const LONGEST_CODING_MS = 12 * 3_600_000;

/** Reserves an ask's budget and queues it, or does neither. Returns its run's id. One that a budget refuses is recorded. */
export async function queueAsk(
  { db, queue, log }: Gateway,
  ask: Ask,
  { asksPerMinute, runsPerUser }: Pick<Settings, "asksPerMinute" | "runsPerUser">,
): Promise<string> {
  const { userId, message, session = null, key = null, coding } = ask;
  const queued = await db.transaction().execute(async (transaction): Promise<string | Refusal> => {
    // One user's asks take turns, on whichever server, so that the checks below cannot race.
    await sql`select pg_advisory_xact_lock(hashtextextended(${userId}, 0))`.execute(transaction);
    const own = transaction.selectFrom("run").where("userId", "=", userId);
    const earlier = key && (await own.select("id").where("key", "=", key).executeTakeFirst());
    if (earlier) return earlier.id;
    const agent = await findAgent(transaction, ask.agent, userId);
    if (coding) {
      requireCoder([agent]);
      await requireUpload(transaction, coding.uploadId, userId);
    }
    await checkRate(transaction, userId, asksPerMinute);
    const unended = await own.select(["agentId", "session"]).where("state", "<>", "ended").execute();
    if (unended.length >= runsPerUser)
      throw new Refusal(429, {
        code: "quota",
        message: `You have ${unended.length} runs that have not ended, which is all that the gateway takes from one user.`,
        remedy: "Wait for one, or cancel it.",
        resetsAt: coding ? retryTime() : null,
      });
    // A coding run's client keeps its session in order, and may have given an earlier run up.
    if (session && !coding && unended.some((run) => run.agentId === agent.id && run.session === session))
      throw new Refusal(409, {
        code: "conflict",
        message: `The session "${session}" is still answering.`,
        remedy: "Wait for that answer, or cancel its run.",
      });
    const shortfall = await lockBudgets(transaction, userId, agent);

    const [id, createdAt] = [await unusedId(transaction, ask.id), new Date()];
    const longest = coding ? LONGEST_CODING_MS : agent.timeoutSeconds * 1000;
    const deadline = new Date(Number(createdAt) + Math.min(longest, ask.timeoutMs ?? longest));
    const receipt = initialReceipt(id, session, agent, createdAt, deadline);
    if (coding) receipt.posture.name = coding.request.posture;
    const owners = { userId, agentId: agent.id };
    const run = {
      id,
      ...owners,
      agentSlug: agent.slug,
      codes: coding !== undefined,
      session,
      message: JSON.stringify(message),
      createdAt,
      deadline,
    };
    if (shortfall) {
      log.info({ run: id, user: userId, agent: agent.slug, code: "budget" }, "run refused");
      // Or a script that keeps asking would fill the database, since refusals count against no limit.
      if (!(await limitingRun(transaction, userId, asksPerMinute, { refused: true })))
        await recordRefusal(transaction, run, receipt, shortfall);
      // A throw would roll the record back.
      return new Refusal(402, { ...shortfall.problem, ...(coding && { resetsAt: shortfall.retryAt }) });
    }
    await transaction
      .insertInto("run")
      .values({ ...run, key, state: "queued", receipt: JSON.stringify(receipt) })
      .execute();
    await transaction
      .insertInto("ledger")
      .values({ runId: id, ...owners, at: createdAt, ...reservationFor(agent), settled: false })
      .execute();
    if (coding) await addCoding(transaction, id, coding);
    // One user's many asks go behind another's first.
    await queue.send(transaction, coding ? "coding" : "asks", id, -unended.length);
    return id;
  });
  if (queued instanceof Refusal) throw queued;
  return queued;
}

async function unusedId(db: Database, wanted = newId()): Promise<string> {
  return (await db.selectFrom("run").select("id").where("id", "=", wanted).executeTakeFirst()) ? newId() : wanted;
}

/** Without the idempotency key, so that the same ask is judged afresh when it comes again. */
async function recordRefusal(
  db: Database,
  run: Omit<Insertable<Tables["run"]>, "state" | "receipt">,
  draft: Receipt,
  { problem, cause }: Shortfall,
): Promise<void> {
  const gateway = { run: run.id, charged: NO_CHARGE };
  const receipt: Receipt = {
    ...draft,
    outcome: "quota",
    error: problem,
    changes: [],
    gateway,
    endedAt: draft.startedAt,
  };
  await db
    .insertInto("run")
    .values({ ...run, state: "ended", refused: true, outcome: "quota", cause, receipt: JSON.stringify(receipt) })
    .execute();
}

/** If a user has had `most` runs in the last minute, the oldest of those. */
function limitingRun(
  db: Database,
  userId: string,
  most: number,
  { refused }: { refused: boolean },
): Promise<{ createdAt: Date } | undefined> {
  return db
    .selectFrom("run")
    .select("createdAt")
    .where("userId", "=", userId)
    .where("refused", "=", refused)
    .where("createdAt", ">", new Date(Date.now() - 60_000))
    .orderBy("createdAt", "desc")
    .offset(most - 1)
    .limit(1)
    .executeTakeFirst();
}

async function checkRate(db: Database, userId: string, asksPerMinute: number): Promise<void> {
  const limiting = await limitingRun(db, userId, asksPerMinute, { refused: false });
  if (!limiting) return;
  throw new Refusal(429, {
    code: "quota",
    message: `The gateway takes ${asksPerMinute} asks a minute from one user.`,
    remedy: "Ask again in a moment.",
    resetsAt: new Date(Number(limiting.createdAt) + 60_000).toISOString(),
  });
}

/** errand's own receipt, with nothing in it of the worker's machine. */
function initialReceipt(run: string, session: string | null, agent: Agent, startedAt: Date, deadline: Date): Receipt {
  return {
    version: 1,
    run,
    session: session ?? run,
    outcome: "running",
    error: null,
    answer: "",
    structured: null,
    agent: { id: agent.slug, version: null, path: null },
    command: [],
    posture: { name: "readonly", flags: [], enforcedBy: [] },
    model: { requested: agent.model, observed: null },
    conversation: session,
    bound: { deadline: deadline.toISOString(), agentTimeout: null },
    exit: null,
    workspace: { path: "", root: "", worktree: false },
    changes: null,
    denied: [],
    checks: [],
    usage: { input: null, cached: null, output: null, costUsd: null },
    artifacts: [],
    warnings: [],
    gateway: { run, charged: null },
    log: null,
    startedAt: startedAt.toISOString(),
    endedAt: null,
  };
}
