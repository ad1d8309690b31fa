import { createHash, randomBytes, randomInt } from "node:crypto";
import type { Insertable } from "kysely";
import { hashOf } from "../core/ids.ts";
import { notFound, Refusal } from "../core/refusal.ts";
import { singleLine } from "../core/validate.ts";
import type { Database, Tables } from "../database/schema.ts";
import { createToken } from "./tokens.ts";
import { DISABLED, findUser } from "./users.ts";

const CODE_SECONDS = 120;
export const DEVICE_SECONDS = 600;
/** RFC 8628's: no vowels, so no words, and nothing that looks like a digit. */
const LETTERS = "BCDFGHJKLMNPQRSTVWXZ";

/** What a CLI calls itself. Its token gets that name. */
export const cliName = singleLine(100)
  .optional()
  .transform((name) => name || "errand CLI");

/** Records a user's approval in the browser. The code is of use only with the verifier of `challenge`. */
export function issueCode(db: Database, userId: string, name: string, challenge: string): Promise<string> {
  return open(db, { userId, name, challenge }, CODE_SECONDS);
}

export async function isUnused(db: Database, code: string): Promise<boolean> {
  return Boolean(await db.selectFrom("login").select("hash").where("hash", "=", hashOf(code)).executeTakeFirst());
}

/** The first try uses the code up, even with a wrong verifier. */
export async function redeemCode(db: Database, code: string, verifier: string): Promise<string> {
  const login = await db
    .deleteFrom("login")
    .where("hash", "=", hashOf(code))
    .where("challenge", "is not", null)
    .returningAll()
    .executeTakeFirst();
  const proven = login?.challenge === createHash("sha256").update(verifier).digest("base64url");
  return tokenFor(db, proven ? login : undefined);
}

export async function startDevice(
  db: Database,
  name: string,
  address: string,
): Promise<{ deviceCode: string; userCode: string }> {
  const half = (): string => Array.from({ length: 4 }, () => LETTERS[randomInt(LETTERS.length)]).join("");
  const userCode = `${half()}-${half()}`;
  const deviceCode = await open(db, { name, address, userCodeHash: hashOfTyped(userCode) }, DEVICE_SECONDS);
  return { deviceCode, userCode };
}

/** The device that is waiting under the code that a person typed. */
export function findDevice(db: Database, userCode: string): Promise<{ name: string; address: string | null }> {
  return db
    .selectFrom("login")
    .select(["name", "address"])
    .where("userCodeHash", "=", hashOfTyped(userCode))
    .where("expiresAt", ">", new Date())
    .executeTakeFirstOrThrow(noDevice);
}

/** Approves a device as `userId`, or with null denies it. Either way its user code is used up. */
export async function decideDevice(db: Database, userCode: string, userId: string | null): Promise<void> {
  await db
    .updateTable("login")
    .set({ userId, userCodeHash: null, ...(userId ? {} : { expiresAt: new Date(0) }) })
    .where("userCodeHash", "=", hashOfTyped(userCode))
    .where("expiresAt", ">", new Date())
    .returning("hash")
    .executeTakeFirstOrThrow(noDevice);
}

/** Undefined while nobody has decided. */
export async function redeemDevice(db: Database, deviceCode: string): Promise<string | undefined> {
  const hash = hashOf(deviceCode);
  const pending = await db
    .selectFrom("login")
    .select("hash")
    .where("hash", "=", hash)
    .where("userId", "is", null)
    .where("expiresAt", ">", new Date())
    .executeTakeFirst();
  if (pending) return undefined;
  // Without the second condition, a browser's code could be redeemed here with no verifier.
  const own = db.deleteFrom("login").where("hash", "=", hash).where("challenge", "is", null);
  return tokenFor(db, await own.returningAll().executeTakeFirst());
}

async function open(
  db: Database,
  login: Omit<Insertable<Tables["login"]>, "hash" | "expiresAt">,
  seconds: number,
): Promise<string> {
  const code = randomBytes(32).toString("base64url");
  await db.deleteFrom("login").where("expiresAt", "<", new Date()).execute();
  await db
    .insertInto("login")
    .values({ ...login, hash: hashOf(code), expiresAt: new Date(Date.now() + seconds * 1000) })
    .execute();
  return code;
}

async function tokenFor(db: Database, login: Tables["login"] | undefined): Promise<string> {
  if (login?.userId && login.expiresAt > new Date()) {
    if ((await findUser(db, login.userId)).disabled) throw new Refusal(401, DISABLED);
    return (await createToken(db, login.userId, login.name)).token;
  }
  throw new Refusal(401, {
    code: "unauthenticated",
    message: "The login was denied, has expired, or has been used already.",
    remedy: "Run `errand login` again.",
  });
}

function hashOfTyped(userCode: string): string {
  return hashOf(userCode.toUpperCase().replace(/[^A-Z]/g, ""));
}

function noDevice(): Refusal {
  return notFound("No terminal is waiting with that code.", "Check it, or run `errand login --device` for a new one.");
}
