import type { CodingJob, CodingResult } from "errand";
import { Refusal } from "../core/refusal.ts";
import { bytesOf, inBase64 } from "../database/bytes.ts";
import type { Database } from "../database/schema.ts";
import type { Agent } from "./agents.ts";
import { contentsOf } from "./uploads.ts";

/** What a coding run has besides its message. */
export interface Coding {
  uploadId: string;
  /** The rest of it is for the worker's errand. */
  request: { posture: "confined" | "readonly" };
  largestChange: number;
}

/** The same, as a worker takes it. */
export type CodingInputs = Omit<Coding, "uploadId"> & Pick<CodingJob, "bundles">;

/** Refuses unless one of `agents` codes. */
export function requireCoder(agents: Agent[]): void {
  if (agents.some(({ codes }) => codes)) return;
  throw new Refusal(403, {
    code: "unsupported",
    message: "The agent only answers questions.",
    remedy: "Choose another, or ask the operator to let it code.",
  });
}

export async function addCoding(db: Database, runId: string, coding: Coding): Promise<void> {
  await db
    .insertInto("coding")
    .values({ ...coding, runId, request: JSON.stringify(coding.request) })
    .execute();
}

/** Undefined once its upload has gone. */
export async function codingOf(db: Database, runId: string): Promise<CodingInputs | undefined> {
  const row = await db
    .selectFrom("coding")
    .select(["uploadId", "request", "largestChange"])
    .where("runId", "=", runId)
    .executeTakeFirst();
  return row && { request: row.request, largestChange: row.largestChange, bundles: contentsOf(db, row.uploadId) };
}

export async function storeResult(db: Database, runId: string, result: CodingResult): Promise<void> {
  await db
    .updateTable("coding")
    .set({ result: bytesOf(Buffer.from(JSON.stringify(result))) })
    .where("runId", "=", runId)
    .execute();
}

/** As JSON: `null` if no worker finished the run. Undefined once it has expired, and for an ask. */
export async function storedResult(db: Database, runId: string): Promise<string | undefined> {
  const row = await db.selectFrom("coding").select(inBase64("result")).where("runId", "=", runId).executeTakeFirst();
  return row && (row.base64 ? Buffer.from(row.base64, "base64").toString() : "null");
}
