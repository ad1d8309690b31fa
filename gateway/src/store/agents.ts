import type { Selectable } from "kysely";
import { newId } from "../core/ids.ts";
import { conflict, notFound, wrongUsage } from "../core/refusal.ts";
import { valid } from "../core/validate.ts";
import type { Database, Tables } from "../database/schema.ts";
import { inTransaction } from "../database/transaction.ts";
import {
  type AgentFields,
  APIS,
  agentFields,
  DEFAULTS,
  LIMITS,
  newAgent,
  slugOf,
  usualLimits,
} from "./agent-fields.ts";
import type { Store } from "./open.ts";
import { findUser } from "./users.ts";

/** An agent without its key. */
export type Agent = Omit<Selectable<Tables["agent"]>, "key">;

const COLUMNS = [
  "id",
  "slug",
  "name",
  "description",
  "instructions",
  "driver",
  "model",
  "api",
  "baseUrl",
  "everyone",
  "maxTokens",
  "timeoutSeconds",
  "inputPrice",
  "outputPrice",
  "codes",
  "hosts",
  "createdAt",
] as const;

export function addAgent(store: Store, input: unknown): Promise<Agent> {
  const { users = "everyone", ...given } = valid(newAgent, input);
  return save(
    store,
    { id: newId(), slug: slugOf(given.name), ...DEFAULTS, api: APIS[given.driver][0] },
    { ...given, users },
  );
}

/** Changes the fields that are given. */
export async function changeAgent(store: Store, reference: string, input: unknown): Promise<Agent> {
  const given = valid(agentFields.partial(), input);
  const agent = await findAgent(store.db, reference);
  // Or anyone who can edit an agent could have its stored key sent to a server of their own.
  const { baseUrl = agent.baseUrl, api = agent.api } = given;
  if ((baseUrl ?? api) !== (agent.baseUrl ?? agent.api) && !given.key)
    throw wrongUsage("Another provider's address needs the key again.", "Give the key that belongs to that address.");
  return save(store, agent, given);
}

/** Its runs and what they cost stay. */
export async function removeAgent(db: Database, reference: string): Promise<Agent> {
  const agent = await findAgent(db, reference);
  await db.deleteFrom("agent").where("id", "=", agent.id).execute();
  return agent;
}

/** Oldest first, so that a new one changes nobody's list numbers. With `userId`, those that this user may ask. */
export function listAgents(db: Database, userId?: string): Promise<Agent[]> {
  const granted = db
    .selectFrom("access")
    .select("agentId")
    .where("userId", "=", userId ?? "");
  return db
    .selectFrom("agent")
    .select(COLUMNS)
    .$if(userId !== undefined, (query) =>
      query.where((where) => where.or([where("everyone", "=", true), where("id", "in", granted)])),
    )
    .orderBy("createdAt")
    .execute();
}

/** By id, slug or name. With `userId`, one that this user may not ask does not exist. */
export async function findAgent(db: Database, reference: string, userId?: string): Promise<Agent> {
  const agents = await listAgents(db, userId);
  const agent = agents.find((each) => each.id === reference || namesOf(each).includes(slugOf(reference)));
  if (agent) return agent;
  const remedy =
    agents.length > 0
      ? `Choose one of: ${agents.map(({ slug }) => slug).join(", ")}.`
      : "The operator adds agents, and says who may ask them.";
  throw notFound(`There is no agent "${reference.slice(0, 100)}".`, remedy, "It may have been removed.");
}

/** The addresses of those who may ask an agent that is not for everyone. */
export async function usersOf(db: Database, agentId: string): Promise<string[]> {
  const rows = await db
    .selectFrom("access")
    .innerJoin("user", "user.id", "userId")
    .select("email")
    .where("agentId", "=", agentId)
    .orderBy("email")
    .execute();
  return rows.map(({ email }) => email);
}

export async function keyOf({ db, vault }: Store, agentId: string): Promise<string> {
  const { key } = await db.selectFrom("agent").select("key").where("id", "=", agentId).executeTakeFirstOrThrow();
  return vault.decrypt(key, agentId);
}

/** What some tokens cost with this agent; null if it has no prices. */
export function priceOf({ inputPrice, outputPrice }: Agent, input: number, output: number): number | null {
  return inputPrice === null || outputPrice === null ? null : (input * inputPrice + output * outputPrice) / 1e6;
}

function save(
  { db, vault }: Store,
  base: Partial<Agent> & { id: string },
  { users, key, ...given }: Partial<AgentFields>,
): Promise<Agent> {
  const agent = {
    ...base,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
  } as Agent;
  // A limit that nobody chose follows what the agent does. The other kind's would stop its runs, or exhaust its budgets.
  for (const limit of LIMITS) {
    const isUsual = given[limit] === undefined ? base[limit] === usualLimits(base.codes)[limit] : given[limit] === null;
    if (isUsual) agent[limit] = usualLimits(agent.codes)[limit];
  }
  if (!APIS[agent.driver].includes(agent.api))
    throw wrongUsage(
      `${agent.driver} does not speak the ${agent.api} API.`,
      `Choose the API ${APIS[agent.driver].join(" or ")}, with --api.`,
      "Choose another driver, or the driver's own API.",
    );
  if ((agent.inputPrice === null) !== (agent.outputPrice === null))
    throw wrongUsage("Only one of the two prices is set.", "Give both, or neither.");
  const row = { ...agent, everyone: users ? users === "everyone" : agent.everyone };
  const keyed = key && { ...row, key: vault.encrypt(key, agent.id) };
  return inTransaction(db, async (transaction) => {
    const others = (await listAgents(transaction)).filter(({ id }) => id !== row.id).flatMap(namesOf);
    const taken = namesOf(row).find((each) => others.includes(each));
    if (taken) throw conflict(`There is an agent "${taken}" already.`, "Choose another name, or change that agent.");
    if (given.slug)
      await transaction.updateTable("run").set({ agentSlug: row.slug }).where("agentId", "=", row.id).execute();
    if (keyed && !base.createdAt) await transaction.insertInto("agent").values(keyed).execute();
    else
      await transaction
        .updateTable("agent")
        .set(keyed || row)
        .where("id", "=", row.id)
        .execute();
    if (users) await transaction.deleteFrom("access").where("agentId", "=", row.id).execute();
    for (const address of Array.isArray(users) ? users : []) {
      const access = { agentId: row.id, userId: (await findUser(transaction, address)).id };
      await transaction
        .insertInto("access")
        .values(access)
        .onConflict((duplicate) => duplicate.doNothing())
        .execute();
    }
    return findAgent(transaction, row.id);
  });
}

function namesOf({ slug, name }: Agent): string[] {
  return [slug, slugOf(name)];
}
