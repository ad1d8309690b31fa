import type { Receipt } from "errand";
import { sql } from "kysely";
import { newId } from "../core/ids.ts";
import { Refusal } from "../core/refusal.ts";
import type { Settings } from "../core/settings.ts";
import type { Database } from "../database/schema.ts";
import { type Agent, findAgent } from "./agents.ts";
import { requireBudget, reservationFor } from "./budgets.ts";
import type { Gateway } from "./open.ts";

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
}

/** Reserves an ask's budget and queues it, or does neither. Returns its run's id. */
export function queueAsk(
  { db, queue }: Gateway,
  ask: Ask,
  { asksPerMinute, runsPerUser }: Pick<Settings, "asksPerMinute" | "runsPerUser">,
): Promise<string> {
  const { userId, message, session = null, key = null } = ask;
  return db.transaction().execute(async (transaction) => {
    // One user's asks take turns, on whichever server, so that the checks below cannot race.
    await sql`select pg_advisory_xact_lock(hashtextextended(${userId}, 0))`.execute(transaction);
    const own = transaction.selectFrom("run").where("userId", "=", userId);
    const earlier = key && (await own.select("id").where("key", "=", key).executeTakeFirst());
    if (earlier) return earlier.id;
    const agent = await findAgent(transaction, ask.agent, userId);
    await checkRate(transaction, userId, asksPerMinute);
    const unended = await own.select(["agentId", "session"]).where("state", "<>", "ended").execute();
    if (unended.length >= runsPerUser)
      throw new Refusal(429, {
        code: "quota",
        message: `You have ${unended.length} runs that have not ended, which is all that the gateway takes from one user.`,
        remedy: "Wait for one, or cancel it.",
        resetsAt: null,
      });
    if (session && unended.some((run) => run.agentId === agent.id && run.session === session))
      throw new Refusal(409, {
        code: "conflict",
        message: `The session "${session}" is still answering.`,
        remedy: "Wait for that answer, or cancel its run.",
      });
    await requireBudget(transaction, userId, agent);

    const [id, createdAt] = [await unusedId(transaction, ask.id), new Date()];
    const deadline = new Date(
      Number(createdAt) + Math.min(agent.timeoutSeconds * 1000, ask.timeoutMs ?? Number.POSITIVE_INFINITY),
    );
    const receipt = JSON.stringify(initialReceipt(id, session, agent, createdAt, deadline));
    const owners = { userId, agentId: agent.id };
    await transaction
      .insertInto("run")
      .values({
        id,
        ...owners,
        agentSlug: agent.slug,
        session,
        key,
        message: JSON.stringify(message),
        state: "queued",
        receipt,
        createdAt,
        deadline,
      })
      .execute();
    await transaction
      .insertInto("ledger")
      .values({ runId: id, ...owners, at: createdAt, ...reservationFor(agent), settled: false })
      .execute();
    // One user's many asks go behind another's first.
    await queue.send(transaction, id, -unended.length);
    return id;
  });
}

async function unusedId(db: Database, wanted = newId()): Promise<string> {
  return (await db.selectFrom("run").select("id").where("id", "=", wanted).executeTakeFirst()) ? newId() : wanted;
}

async function checkRate(db: Database, userId: string, asksPerMinute: number): Promise<void> {
  const limiting = await db
    .selectFrom("run")
    .select("createdAt")
    .where("userId", "=", userId)
    .where("createdAt", ">", new Date(Date.now() - 60_000))
    .orderBy("createdAt", "desc")
    .offset(asksPerMinute - 1)
    .limit(1)
    .executeTakeFirst();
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
