import { setTimeout as sleep } from "node:timers/promises";
import type { Problem } from "errand";
import { keyOf, listAgents, priceOf } from "../store/agents.ts";
import { codingOf, storeResult } from "../store/coding.ts";
import type { Gateway } from "../store/open.ts";
import { claim, type Ending, historyOf, NO_CHARGE, type Run, settle } from "../store/runs.ts";
import { findUser } from "../store/users.ts";
import { EventLog } from "./event-log.ts";
import type { Job, Runner } from "./job.ts";
import { OVERDUE_MS } from "./stale-run-reaper.ts";

const WAS_STOPPED = "The gateway's worker was stopped before the run ended.";
const STOPPED: Ending = { outcome: "failed", error: { code: "cut_off", message: WAS_STOPPED, remedy: "Ask again." } };
/** As lost, so that a batch gives the task to another worker. */
const STOPPED_CODING: Ending = {
  outcome: "lost",
  error: { code: "keeper_died", message: WAS_STOPPED, remedy: "Continue its session. Its change so far is kept." },
};
const ACCESS_REMOVED: Problem = {
  code: "unsupported",
  message: "The agent, or your right to ask it, was taken away while the run was queued.",
  remedy: "Ask another.",
};

/** Takes runs from the queue and does them. Returns what stops it: runs in progress get `graceMs`, and are then cancelled. */
export async function startWorker(
  gateway: Gateway,
  runner: Runner,
  concurrency: number,
): Promise<(graceMs: number) => Promise<void>> {
  const { db, queue, log } = gateway;
  const stopping = new AbortController();
  const take = async (id: string, jobRevoked: AbortSignal): Promise<void> => {
    const run = await claim(db, id);
    if (!run) return;
    log.info({ run: id }, "run started");
    // A throw fails the job, and that settles the run as lost.
    await execute(gateway, runner, run, AbortSignal.any([jobRevoked, stopping.signal])).catch((error) => {
      log.error({ run: id, error: String(error) }, "the worker could not finish a run");
      throw error;
    });
  };
  await queue.work("asks", concurrency, take);
  if (runner.codes) await queue.work("coding", concurrency, take);
  return async (graceMs) => {
    const timer = setTimeout(() => stopping.abort(), graceMs);
    await queue.stopWork();
    clearTimeout(timer);
    await runner.close();
  };
}

async function execute(gateway: Gateway, runner: Runner, run: Run, stopped: AbortSignal): Promise<void> {
  const { db, queue, log } = gateway;
  const { id, message } = run;
  // The database may be restarting, and an answer that has been paid for must not be lost to that.
  const persist = <T>(step: () => Promise<T>): Promise<T> => retrying(step, Number(run.deadline) + OVERDUE_MS);
  const inputs = await persist(() => jobInputsOf(gateway, run));
  if (!inputs)
    return void (await persist(() =>
      settle(gateway, id, { outcome: "not_run", error: ACCESS_REMOVED }, { charge: NO_CHARGE }),
    ));
  const cancellation = new AbortController();
  const unwatch = queue.watch(id, async () => {
    const row = await db
      .selectFrom("run")
      .select(["cancelled", "state"])
      .where("id", "=", id)
      .executeTakeFirst()
      .catch(() => undefined);
    if (row?.cancelled || row?.state === "ended") cancellation.abort();
  });
  try {
    const events = new EventLog(gateway, id, persist);
    const signal = AbortSignal.any([stopped, cancellation.signal]);
    const deadline = new Date(Math.min(Number(run.deadline), Date.now() + inputs.agent.timeoutSeconds * 1000));
    const result = await runner.run({ ...inputs, message, deadline, signal, onEvent: (event) => events.add(event) });
    const {
      ending: { agentVersion, ...ending },
      tokens,
      detail,
      codingResult,
    } = result;
    if (detail) log.warn({ run: id, detail }, "the agent had trouble");
    await events.flushed();
    if (codingResult) await persist(() => storeResult(db, id, codingResult));
    const usd = priceOf(inputs.agent, tokens.input, tokens.output) ?? ending.usage.costUsd;
    const whole: Ending = {
      ...ending,
      ...(ending.outcome === "cancelled" && !cancellation.signal.aborted && (run.codes ? STOPPED_CODING : STOPPED)),
      agent: { ...run.receipt.agent, version: agentVersion },
      usage: { ...ending.usage, costUsd: usd },
    };
    await persist(() => settle(gateway, id, whole, { charge: { tokens: tokens.input + tokens.output, usd }, detail }));
  } finally {
    unwatch();
  }
}

/** What a run may have now. It may have been queued since before its agent or its user was changed. */
async function jobInputsOf(
  gateway: Gateway,
  run: Run,
): Promise<Pick<Job, "agent" | "key" | "history" | "coding"> | undefined> {
  const { db } = gateway;
  const [agents, user, reserved] = await Promise.all([
    listAgents(db, run.userId),
    findUser(db, run.userId),
    db.selectFrom("ledger").select("tokens").where("runId", "=", run.id).executeTakeFirstOrThrow(),
  ]);
  const agent = agents.find(({ id }) => id === run.agentId);
  if (!agent || user.disabled) return undefined;
  const [key, history, coding] = await Promise.all([
    keyOf(gateway, agent.id),
    historyOf(db, run),
    run.codes ? codingOf(db, run.id) : undefined,
  ]);
  if (run.codes && !(agent.codes && coding)) return undefined;
  return { agent: { ...agent, maxTokens: Math.min(agent.maxTokens, reserved.tokens) }, key, history, coding };
}

async function retrying<T>(step: () => Promise<T>, until: number): Promise<T> {
  try {
    return await step();
  } catch (error) {
    if (Date.now() >= until) throw error;
    await sleep(500);
    return retrying(step, until);
  }
}
