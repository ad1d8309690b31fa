import { addAgent, changeAgent, listAgents, removeAgent, usersOf } from "../store/agents.ts";
import { budgetChangeOf, budgetStatuses, setBudget } from "../store/budgets.ts";
import type { Store } from "../store/open.ts";
import { createToken, listTokens, revokeToken } from "../store/tokens.ts";
import { addUser, changeUser, findUser, listUsers } from "../store/users.ts";

/** What an operator's command can do. Each takes and returns plain data, since a running server may do it instead. */
const OPERATIONS = {
  "user add": ({ db }, email, input) => addUser(db, { ...input, email }),
  "user set": ({ db }, user, input) => changeUser(db, user, input),
  "user list": ({ db }) => listUsers(db),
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
  "budget set": async ({ db }, _, input) =>
    setBudget(db, await budgetChangeOf(db, input)).then(() => budgetStatuses(db)),
  "budget list": ({ db }) => budgetStatuses(db),
} satisfies Record<string, (store: Store, subject: string, input: Record<string, unknown>) => Promise<unknown>>;

export interface OperatorRequest {
  operation: keyof typeof OPERATIONS;
  subject: string;
  input: Record<string, unknown>;
}

export function runOperation(store: Store, { operation, subject, input }: OperatorRequest): Promise<unknown> {
  return OPERATIONS[operation](store, subject, input);
}
