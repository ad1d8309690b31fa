// Large values travel as base64, since the embedded database converts bytes one at a time, and blocks while it does.
import { type AliasedRawBuilder, type RawBuilder, sql } from "kysely";

export function bytesOf(content: Buffer): RawBuilder<Buffer> {
  return sql`decode(${content.toString("base64")}, 'base64')`;
}

/** Selects a column of bytes. */
export function inBase64(column: string): AliasedRawBuilder<string | null, "base64"> {
  return sql<string | null>`encode(${sql.ref(column)}, 'base64')`.as("base64");
}
