import { hashPassword } from "better-auth/crypto";
import { type Selectable, sql } from "kysely";
import * as z from "zod";
import { newId } from "../core/ids.ts";
import { notFound, Refusal } from "../core/refusal.ts";
import { singleLine, valid } from "../core/validate.ts";
import type { Database, Tables } from "../database/schema.ts";

export type User = Pick<Selectable<Tables["user"]>, "id" | "name" | "email" | "role" | "disabled">;

export const USER_COLUMNS = ["user.id", "user.name", "user.email", "user.role", "user.disabled"] as const;
export const PASSWORD_LENGTH = { least: 10, most: 128 };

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
      .onConflict((conflict) => conflict.doNothing())
      .returning(USER_COLUMNS)
      .executeTakeFirst();
    if (!user)
      throw new Refusal(409, {
        code: "conflict",
        message: `${email} has an account already.`,
        remedy: "Change that one instead.",
      });
    if (hash) await storePassword(transaction, user.id, hash);
    return user;
  });
}

/** A new password or being disabled signs the user out of every browser. A disabled user's tokens stop working. */
export async function changeUser(db: Database, reference: string, input: unknown): Promise<User> {
  const { password, ...columns } = valid(change, input);
  const { id } = await findUser(db, reference);
  const hash = password && (await hashPassword(password));
  return db.transaction().execute(async (transaction) => {
    if (hash) await storePassword(transaction, id, hash);
    if (hash || columns.disabled) await transaction.deleteFrom("session").where("userId", "=", id).execute();
    return transaction
      .updateTable("user")
      .set({ ...columns, updatedAt: new Date() })
      .where("id", "=", id)
      .returning(USER_COLUMNS)
      .executeTakeFirstOrThrow();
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
  throw notFound(`There is no user "${reference}".`, "`errand-gateway user list` shows them.");
}

export function listUsers(db: Database): Promise<User[]> {
  return db.selectFrom("user").select(USER_COLUMNS).orderBy("email").execute();
}

/** The row that better-auth itself would write. */
async function storePassword(db: Database, userId: string, hash: string): Promise<void> {
  await db.deleteFrom("account").where("userId", "=", userId).where("providerId", "=", "credential").execute();
  await sql`insert into account (id, "accountId", "providerId", "userId", password, "createdAt", "updatedAt")
    values (${newId()}, ${userId}, 'credential', ${userId}, ${hash}, now(), now())`.execute(db);
}
