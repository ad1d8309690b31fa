import { type RawBuilder, sql } from "kysely";
import type { Database } from "../database/schema.ts";
import { findAgent } from "./agents.ts";
import { findUser } from "./users.ts";

/** Whose runs an operator wants, by address and by agent. One that is absent means all. */
export interface Owners {
  user?: string | undefined;
  agent?: string | undefined;
}

/** A condition on the table `run`. A name that matches nobody is refused, so that a typing mistake does not look like no use. */
export async function ownedBy(db: Database, { user, agent }: Owners): Promise<RawBuilder<boolean>> {
  const conditions = [sql`true`];
  if (user) conditions.push(sql`run."userId" = ${(await findUser(db, user)).id}`);
  if (agent) {
    const slug = (await agentSlugs(db)).includes(agent) ? agent : (await findAgent(db, agent)).slug;
    conditions.push(sql`run."agentSlug" = ${slug}`);
  }
  return sql<boolean>`${sql.join(conditions, sql` and `)}`;
}

/** Of every agent that there is, or that has had a run. */
export async function agentSlugs(db: Database): Promise<string[]> {
  const removed = db.selectFrom("run").select("agentSlug as slug").where("agentId", "is", null);
  const agents = await db.selectFrom("agent").select("slug").union(removed).orderBy("slug").execute();
  return agents.map(({ slug }) => slug);
}
