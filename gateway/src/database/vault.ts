import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Refusal } from "../core/refusal.ts";
import type { Database } from "./schema.ts";

const SECRET_VARIABLE = "ERRAND_GATEWAY_SECRET";
const SHORTEST_SECRET = 32;
const [NONCE, TAG] = [12, 16];

/** Holds the gateway's one secret, which is never in its database, and all that is derived from it. */
export class Vault {
  readonly #secret: string;

  private constructor(secret: string) {
    this.#secret = secret;
  }

  /** `given` is the variable's value. Without it, the secret is a file in `folder`, which a new database gets made. */
  static async open(db: Database, given: string | undefined, folder: string | undefined): Promise<Vault> {
    const stored = (): Promise<{ value: string } | undefined> =>
      db.selectFrom("setting").select("value").where("name", "=", "secret-check").executeTakeFirst();
    const file = folder && join(folder, "secret");
    if (file && !given && !existsSync(file) && !(await stored()))
      writeFileSync(file, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600, flush: true });
    const secret = (given ?? (file && existsSync(file) ? readFileSync(file, "utf8") : "")).trim();
    if (secret.length < SHORTEST_SECRET) {
      throw misconfigured(
        `${SECRET_VARIABLE} is ${secret ? `under ${SHORTEST_SECRET} characters` : "not set"}${file ? `, and ${file} does not hold the secret` : ""}.`,
        "Give every server and worker the same secret. `openssl rand -base64 32` makes one for a new database.",
      );
    }
    const vault = new Vault(secret);
    const value = vault.derive("check").toString("hex");
    await db
      .insertInto("setting")
      .values({ name: "secret-check", value })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    if ((await stored())?.value === value) return vault;
    throw misconfigured(
      "The secret is not the one that this database was set up with.",
      `Set ${SECRET_VARIABLE} to that one.`,
    );
  }

  /** A key for one purpose. */
  derive(purpose: string): Buffer {
    return Buffer.from(hkdfSync("sha256", this.#secret, "errand-gateway", purpose, 32));
  }

  /** `owner` is bound in, so that one row's key cannot be copied to another. */
  encrypt(plain: string, owner: string, purpose = "keys"): string {
    const nonce = randomBytes(NONCE);
    const cipher = createCipheriv("aes-256-gcm", this.derive(purpose), nonce).setAAD(Buffer.from(owner));
    return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]).toString("base64");
  }

  decrypt(sealed: string, owner: string, purpose = "keys"): string {
    const bytes = Buffer.from(sealed, "base64");
    const cipher = createDecipheriv("aes-256-gcm", this.derive(purpose), bytes.subarray(0, NONCE), {
      authTagLength: TAG,
    });
    cipher.setAAD(Buffer.from(owner)).setAuthTag(bytes.subarray(-TAG));
    return Buffer.concat([cipher.update(bytes.subarray(NONCE, -TAG)), cipher.final()]).toString();
  }
}

function misconfigured(message: string, remedy: string): Refusal {
  return new Refusal(400, { code: "bad_config", message, remedy });
}
