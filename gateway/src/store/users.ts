import { hashPassword } from "better-auth/crypto";
import type { Problem } from "errand";
import { type Selectable, sql } from "kysely";
import * as z from "zod";
import { newId } from "../core/ids.ts";
import { conflict, notFound } from "../core/refusal.ts";
import { singleLine, valid } from "../core/validate.ts";
import type { Database, Tables } from "../database/schema.ts";
import { inTransaction } from "../database/transaction.ts";
import { clearLockout } from "./rate-limits.ts";

export type User = Pick<Selectable<Tables["user"]>, "id" | "name" | "email" | "role" | "disabled">;

export const USER_COLUMNS = ["user.id", "user.name", "user.email", "user.role", "user.disabled"] as const;
export const PASSWORD_LENGTH = { least: 10, most: 128 };

export const DISABLED: Problem = {
  code: "unauthenticated",
  message: "This account is disabled.",
  remedy: "Ask the gateway's operator to enable it.",
};

export const newPassword = z.string().min(PASSWORD_LENGTH.least).max(PASSWORD_LENGTH.most);
const role = z.enum(["operator", "member"]);

const newUser = z.object({
  email: z.string().trim().toLowerCase().pipe(z.email()),
  name: singleLine(100).optional(),
  role: role.default("member"),
  /** Without one, the user signs in by OIDC or has only tokens. */
  password: newPassword.optional(),
});

const change = z.object({
  name: singleLine(100).min(1).optional(),
  role: role.optional(),
  disabled: z.boolean().optional(),
  password: newPassword.optional(),
});

export async function addUser(db: Database, input: unknown): Promise<User> {
  const { email, name, role, password } = valid(newUser, input);
  const hash = password && (await hashPassword(password));
  return db.transaction().execute(async (transaction) => {
    const user = await transaction
      .insertInto("user")
      // The operator vouches for the address.
      .values({ id: newId(), email, name: name || email, role, emailVerified: true })
      .onConflict((duplicate) => duplicate.doNothing())
      .returning(USER_COLUMNS)
      .executeTakeFirst();
    if (!user) throw conflict(`${email} has an account already.`, "Change that one instead.");
    if (hash) await storePassword(transaction, user.id, hash);
    return user;
  });
}

/**
 * A new password or being disabled signs the user out of every browser. A new password also clears a lockout, and a
 * disabled user's tokens stop working.
 */
export async function changeUser(db: Database, reference: string, input: unknown): Promise<User> {
  const { password, ...columns } = valid(change, input);
  const before = await findUser(db, reference);
  const { id, email } = before;
  const hash = password && (await hashPassword(password));
  return inTransaction(db, async (transaction) => {
    if (hash) {
      await storePassword(transaction, id, hash);
      await clearLockout(transaction, email);
    }
    if (hash || columns.disabled) await transaction.deleteFrom("session").where("userId", "=", id).execute();
    const user = await transaction
      .updateTable("user")
      .set({ ...columns, updatedAt: new Date() })
      .where("id", "=", id)
      .returning(USER_COLUMNS)
      .executeTakeFirstOrThrow();
    if (isActiveOperator(before) && !isActiveOperator(user)) await requireAnOperator(transaction, email);
    return user;
  });
}

/** By address or id. */
export async function findUser(db: Database, reference: string): Promise<User> {
  const user = await db
    .selectFrom("user")
    .select(USER_COLUMNS)
    .where((where) => where.or([where("email", "=", reference.trim().toLowerCase()), where("id", "=", reference)]))
    .executeTakeFirst();
  if (user) return user;
  throw notFound(
    `There is no user "${reference}".`,
    "`errand-gateway user list` shows them.",
    "Check it against the Users page.",
  );
}

export function listUsers(db: Database): Promise<User[]> {
  return db.selectFrom("user").select(USER_COLUMNS).orderBy("email").execute();
}

function isActiveOperator({ role, disabled }: User): boolean {
  return role === "operator" && !disabled;
}

async function requireAnOperator(transaction: Database, leaving: string): Promise<void> {
  // Or two operators who demote each other at once would each count on the other.
  await sql`select pg_advisory_xact_lock(hashtextextended('operators', 0))`.execute(transaction);
  if (!(await listUsers(transaction)).some(isActiveOperator))
    throw conflict(`${leaving} is the last operator.`, "Make somebody else an operator first.");
}

/** The row that better-auth itself would write. */
async function storePassword(db: Database, userId: string, hash: string): Promise<void> {
  await db.deleteFrom("account").where("userId", "=", userId).where("providerId", "=", "credential").execute();
  await sql`insert into account (id, "accountId", "providerId", "userId", password, "createdAt", "updatedAt")
    values (${newId()}, ${userId}, 'credential', ${userId}, ${hash}, now(), now())`.execute(db);
}
