import type { Selectable } from "kysely";
import * as z from "zod";
import { newId } from "../core/ids.ts";
import { conflict, notFound, wrongUsage } from "../core/refusal.ts";
import { singleLine, valid } from "../core/validate.ts";
import type { Api, Database, Driver, Tables } from "../database/schema.ts";
import { inTransaction } from "../database/transaction.ts";
import type { Store } from "./open.ts";
import { findUser } from "./users.ts";

/** An agent without its key. */
export type Agent = Omit<Selectable<Tables["agent"]>, "key">;

/** The APIs that each driver speaks; the first is its default. agy is absent, since it cannot be run without tools. */
export const APIS: Record<Driver, Api[]> = {
  claude: ["anthropic"],
  codex: ["openai"],
  opencode: ["openai", "anthropic"],
  pi: ["openai", "anthropic"],
};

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
export const DEFAULTS = {
  description: "",
  instructions: "",
  baseUrl: null,
  maxTokens: 20_000,
  timeoutSeconds: 300,
  inputPrice: null,
  outputPrice: null,
  codes: false,
  hosts: [],
};
/** A coding run sends its whole conversation with each of many calls. */
export const CODING_DEFAULTS = { maxTokens: 2_000_000, timeoutSeconds: 1800 };
export const LONGEST_TIMEOUT = 43_200;

const price = z.number().nonnegative().nullable();

// A number would be taken for a place in `errand agents`.
const name = singleLine(80).regex(/\D/, "must not be empty or a number");

const host = z
  .string()
  .trim()
  .toLowerCase()
  .overwrite((given) => given.replace(/^https?:\/\/([^/]*).*/, "$1"))
  .regex(/^(\*\.)?\w([\w.-]*\w)?(:[1-9]\d{0,4})?$/, "must each be like example.com, *.example.com or example.com:443")
  // Or a run would reach the gateway, its database and whatever else listens on the worker.
  .refine((given) => !/(^|\.)localhost$|^(127|0)[\d.]*$/.test(given), "must give a port for the worker itself");

const fields = z.object({
  name,
  /** What members' commands call it. It is made from the first name, and a new name leaves it as it is. */
  slug: name.transform(slugOf),
  description: singleLine(300),
  instructions: z
    .string()
    .max(100_000)
    .regex(/^[^\0]*$/, "must be text"),
  driver: z.enum(Object.keys(APIS) as Driver[]),
  model: singleLine(200).regex(/^\w[\w.:/@[\]-]*$/, "must be a model's id"),
  api: z.enum(["anthropic", "openai"]),
  baseUrl: z
    .url({ protocol: /^https?$/ })
    .regex(/^[^@?#]*$/, "must hold no password or query")
    .nullable(),
  key: z
    .string()
    .trim()
    .regex(/^[!-~]+$/, "must be the key alone")
    .refine((key) => !key.startsWith("sk-ant-oat"), "is a personal login, not an API key"),
  /** Addresses, or everyone. */
  users: z.union([z.literal("everyone"), z.array(z.string())]),
  maxTokens: z.int().positive().max(100_000_000),
  timeoutSeconds: z.int().positive().max(LONGEST_TIMEOUT),
  inputPrice: price,
  outputPrice: price,
  codes: z.boolean(),
  hosts: z.array(host).max(200),
});

const newAgent = fields.partial().required({ name: true, driver: true, model: true, key: true });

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
  const given = valid(fields.partial(), input);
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
  { users, key, ...given }: Partial<z.infer<typeof fields>>,
): Promise<Agent> {
  const agent = {
    ...base,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
  } as Agent;
  // Limits that were never chosen would stop every coding run in its first calls.
  for (const limit of ["maxTokens", "timeoutSeconds"] as const)
    if (agent.codes && !base.codes && given[limit] === undefined && agent[limit] === DEFAULTS[limit])
      agent[limit] = CODING_DEFAULTS[limit];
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

/** The same rule as errand's own, so that an agent is found by the name that a user types. */
function slugOf(name: string): string {
  return name
    .normalize()
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-");
}
