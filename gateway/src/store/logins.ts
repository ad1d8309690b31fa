import { createHash, randomBytes, randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Insertable } from "kysely";
import { hashOf } from "../core/ids.ts";
import { notFound, Refusal } from "../core/refusal.ts";
import { singleLine } from "../core/validate.ts";
import type { Database, Tables } from "../database/schema.ts";
import { claimNote, readNote, writeNote } from "./notes.ts";
import type { Store } from "./open.ts";
import { createToken } from "./tokens.ts";
import { DISABLED, findUser } from "./users.ts";

const CODE_SECONDS = 120;
/** Long enough for a CLI that has just been given its code to use it. */
const REDEEM_MS = 1500;
export const DEVICE_SECONDS = 600;
/** RFC 8628's: no vowels, so no words, and nothing that looks like a digit. */
const LETTERS = "BCDFGHJKLMNPQRSTVWXZ";

/** What a CLI calls itself. Its token gets that name. */
export const cliName = singleLine(100)
  .optional()
  .transform((name) => name || "errand CLI");

/** How a login through the browser ended, once its CLI has heard. */
export type Verdict = "approved" | "denied";

/**
 * Records an approval by `userId` in the browser, or with null a denial. The code is of use only with the verifier of
 * `challenge`. A denial has one too, since its use is how the gateway knows that the CLI has stopped listening.
 */
export function issueCode(db: Database, userId: string | null, name: string, challenge: string): Promise<string> {
  return open(db, { userId, name, challenge }, CODE_SECONDS);
}

export async function verdictOf(store: Store, challenge: string): Promise<Verdict | undefined> {
  return (await readNote<Verdict>(store, `login ${challenge}`))?.content;
}

/** Notes that a login is being answered. If it was before, this is what came of that answer, unless its CLI never got it. */
export async function earlierVerdict(store: Store, challenge: string): Promise<Verdict | undefined> {
  if (await claimNote(store, `answer ${challenge}`)) return undefined;
  for (const until = Date.now() + REDEEM_MS; ; await sleep(50)) {
    const verdict = await verdictOf(store, challenge);
    if (verdict || Date.now() > until) return verdict;
  }
}

/** The first try uses the code up, even with a wrong verifier. Of several codes for one challenge, only one counts. */
export async function redeemCode(store: Store, code: string, verifier: string): Promise<string> {
  const { db } = store;
  const login = await db
    .deleteFrom("login")
    .where("hash", "=", hashOf(code))
    .where("challenge", "is not", null)
    .returningAll()
    .executeTakeFirst();
  const challenge = createHash("sha256").update(verifier).digest("base64url");
  const key = `login ${challenge}`;
  if (login?.challenge !== challenge || !(await claimNote(store, key))) throw noLogin();
  const token = login.userId && (await tokenFor(db, login));
  await writeNote<Verdict>(store, key, token ? "approved" : "denied");
  if (!token) throw noLogin();
  return token;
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
  if (!login?.userId || login.expiresAt <= new Date()) throw noLogin();
  if ((await findUser(db, login.userId)).disabled) throw new Refusal(401, DISABLED);
  return (await createToken(db, login.userId, login.name)).token;
}

function noLogin(): Refusal {
  return new Refusal(401, {
    code: "unauthenticated",
    message: "The login was denied, has expired, or has been used already.",
    remedy: "Run `errand login` again.",
  });
}

function hashOfTyped(userCode: string): string {
  return hashOf(userCode.toUpperCase().replace(/[^A-Z]/g, ""));
}

function noDevice(): Refusal {
  return notFound(
    "No terminal is waiting with that code.",
    "Check it. If it has been used or has expired, run `errand login --device` for a new one.",
  );
}
