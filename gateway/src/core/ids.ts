import { createHash, randomBytes } from "node:crypto";

/** Long enough that none is ever guessed or drawn twice. */
export function newId(): string {
  return randomBytes(12).toString("hex");
}

/** A token is 256 random bits, so a fast hash is enough. */
export function hashOf(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}
