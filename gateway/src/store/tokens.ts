import { randomBytes } from "node:crypto";
import { hashOf, newId } from "../core/ids.ts";
import { notFound, Refusal } from "../core/refusal.ts";
import { singleLine, valid } from "../core/validate.ts";
import type { Database } from "../database/schema.ts";
import { DISABLED, USER_COLUMNS, type User } from "./users.ts";

/** How stale a token's time of last use may be. Writing it at every request would cost each a commit. */
const USED_AT_PRECISION_MS = 60_000;

export interface TokenInfo {
  id: string;
  name: string;
  email: string;
  createdAt: Date;
  usedAt: Date | null;
}

/** The only time that the token itself is known. */
export async function createToken(db: Database, userId: string, name: string): Promise<{ id: string; token: string }> {
  const [id, token] = [newId(), `errand_${randomBytes(32).toString("base64url")}`];
  await db
    .insertInto("token")
    .values({ id, userId, name: valid(singleLine(100), name), hash: hashOf(token) })
    .execute();
  return { id, token };
}

/** Refuses a token that is unknown, or whose user is disabled. */
export async function tokenOwner(db: Database, token: string): Promise<{ user: User; tokenId: string }> {
  const found = await db
    .selectFrom("token")
    .innerJoin("user", "user.id", "token.userId")
    .select([...USER_COLUMNS, "token.id as tokenId", "usedAt"])
    .where("hash", "=", hashOf(token))
    .executeTakeFirst();
  if (!found) {
    const message = token
      ? "The gateway does not know this token. It may have been revoked."
      : "The gateway needs a login.";
    throw new Refusal(401, { code: "unauthenticated", message, remedy: "Run `errand login`." });
  }
  if (found.disabled) throw new Refusal(401, DISABLED);
  const { tokenId, usedAt, ...user } = found;
  if (Date.now() - Number(usedAt) > USED_AT_PRECISION_MS)
    await db.updateTable("token").set({ usedAt: new Date() }).where("id", "=", tokenId).execute();
  return { user, tokenId };
}

/** One user's, or everyone's. */
export function listTokens(db: Database, userId?: string): Promise<TokenInfo[]> {
  return db
    .selectFrom("token")
    .innerJoin("user", "user.id", "token.userId")
    .select(["token.id", "token.name", "email", "token.createdAt", "usedAt"])
    .$if(userId !== undefined, (query) => query.where("userId", "=", userId ?? ""))
    .orderBy("token.createdAt", "desc")
    .execute();
}

/** With `userId`, only if it is theirs. */
export async function revokeToken(db: Database, id: string, userId?: string): Promise<void> {
  const { numDeletedRows } = await db
    .deleteFrom("token")
    .where("id", "=", id)
    .$if(userId !== undefined, (query) => query.where("userId", "=", userId ?? ""))
    .executeTakeFirst();
  if (numDeletedRows === 0n)
    throw notFound(
      "There is no such token.",
      "Give its id, from the list of tokens.",
      "It may have been revoked already.",
    );
}

/** Returns those that the user had. */
export function revokeAllTokens(db: Database, userId: string): Promise<{ id: string; name: string }[]> {
  return db.deleteFrom("token").where("userId", "=", userId).returning(["id", "name"]).execute();
}
