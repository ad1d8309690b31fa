import { setTimeout as sleep } from "node:timers/promises";
import type { Database } from "../database/schema.ts";
import { addAgent, changeAgent, listAgents, removeAgent, usersOf } from "../store/agents.ts";
import { budgetChangeOf, setBudget } from "../store/budgets.ts";
import type { Store } from "../store/open.ts";
import { clearLockout, lockouts } from "../store/rate-limits.ts";
import { findRunSummary, listRunSummaries, type RunSummary } from "../store/run-summaries.ts";
import { cancel } from "../store/runs.ts";
import { checkedBudgets, refusedBy } from "../store/shortfalls.ts";
import { spendOf } from "../store/spend.ts";
import { createToken, listTokens, revokeAllTokens, revokeToken } from "../store/tokens.ts";
import { addUser, changeUser, findUser, listUsers } from "../store/users.ts";

const CANCEL_WAIT_MS = 10_000;

/** What an operator's command can do. Each takes and returns plain data, since a running server may do it instead. */
const OPERATIONS = {
  "user add": ({ db }, email, input) => addUser(db, { ...input, email }),
  "user set": ({ db }, user, input) => changeUser(db, user, input),
  "user list": async ({ db }) => {
    const isLockedOut = await lockouts(db);
    return (await listUsers(db)).map((user) => ({ ...user, lockedOut: isLockedOut(user.email) }));
  },
  "user unlock": async ({ db }, reference) => {
    const user = await findUser(db, reference);
    await clearLockout(db, user.email);
    return { ...user, lockedOut: false };
  },
  "agent add": (store, name, input) => addAgent(store, { ...input, name }),
  "agent set": (store, agent, input) => changeAgent(store, agent, input),
  "agent rm": ({ db }, agent) => removeAgent(db, agent),
  "agent list": async ({ db }) =>
    Promise.all(
      (await listAgents(db)).map(async (agent) => ({
        ...agent,
        users: agent.everyone ? "everyone" : await usersOf(db, agent.id),
      })),
    ),
  "token create": async ({ db }, user, { name }) => createToken(db, (await findUser(db, user)).id, String(name)),
  "token list": async ({ db }, user) => listTokens(db, user ? (await findUser(db, user)).id : undefined),
  "token revoke": ({ db }, id) => revokeToken(db, id).then(() => ({ id })),
  "token revoke-all": async ({ db }, user) => revokeAllTokens(db, (await findUser(db, user)).id),
  "budget set": async ({ db }, _, input) => setBudget(db, await budgetChangeOf(db, input)).then(() => listBudgets(db)),
  "budget list": ({ db }) => listBudgets(db),
  "run list": ({ db }, _, input) => listRunSummaries(db, input),
  "run show": ({ db }, id) => findRunSummary(db, id),
  "run cancel": cancelAndWait,
  spend: ({ db }, _, input) => spendOf(db, input),
} satisfies Record<string, (store: Store, subject: string, input: Record<string, unknown>) => Promise<unknown>>;

export interface OperatorRequest {
  operation: keyof typeof OPERATIONS;
  subject: string;
  input: Record<string, unknown>;
}

export function runOperation(store: Store, { operation, subject, input }: OperatorRequest): Promise<unknown> {
  return OPERATIONS[operation](store, subject, input);
}

/** A worker takes a moment to stop, and a run that still said "running" would look as if nothing had been done. */
async function cancelAndWait(store: Store, id: string): Promise<RunSummary> {
  await cancel(store, id, { byOperator: true });
  for (const until = Date.now() + CANCEL_WAIT_MS; ; await sleep(100)) {
    const run = await findRunSummary(store.db, id);
    if (run.endedAt || Date.now() > until) return run;
  }
}

async function listBudgets(db: Database): Promise<object[]> {
  return (await checkedBudgets(db)).map((budget) => ({ ...budget, shortfalls: undefined, refuses: refusedBy(budget) }));
}
