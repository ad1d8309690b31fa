import { type SelectQueryBuilder, sql } from "kysely";
import { newId } from "../core/ids.ts";
import { notFound, Refusal } from "../core/refusal.ts";
import type { Settings } from "../core/settings.ts";
import { bytesOf, inBase64 } from "../database/bytes.ts";
import type { Database, Tables } from "../database/schema.ts";

type Limits = Pick<Settings, "largestUpload" | "uploadDays">;

/** A worker reads all of an upload for each run, so one that has grown past these is begun afresh. Sizes are in largest uploads. */
const FULL = { bundles: 200, size: 2 };
const SIZE_FOR_ONE_USER = 10;
/** A client needs a moment between learning of an upload and starting a run on it. */
const LEAST_LIFE_MS = 600_000;
/** And after a run, to fetch its change. */
const COLLECTING_MS = 3_600_000;

/** The upload to which a user's next files of a repository go, and the trees that it has. */
export async function openUpload(
  db: Database,
  userId: string,
  repository: string,
  { largestUpload, uploadDays }: Limits,
): Promise<{ id: string; trees: string[] }> {
  const newest = await db
    .selectFrom("upload")
    .select("id")
    .where("userId", "=", userId)
    .where("repository", "=", repository)
    .where("expiresAt", ">", new Date(Date.now() + LEAST_LIFE_MS))
    .orderBy("expiresAt", "desc")
    .executeTakeFirst();
  const bundles = newest ? await bundlesOf(db, newest.id) : [];
  const size = bundles.reduce((total, bundle) => total + bundle.size, 0);
  if (newest && bundles.length < FULL.bundles && size < FULL.size * largestUpload)
    return { id: newest.id, trees: bundles.map(({ tree }) => tree) };
  const upload = { id: newId(), userId, repository, expiresAt: new Date(Date.now() + uploadDays * 86_400_000) };
  await db.insertInto("upload").values(upload).execute();
  return { id: upload.id, trees: [] };
}

/** Another user's upload does not exist. It is kept until `db`'s transaction ends. */
export async function requireUpload(db: Database, id: string, userId: string): Promise<void> {
  const own = db.selectFrom("upload").select("id").where("id", "=", id).where("userId", "=", userId).forShare();
  if (/^\w+$/.test(id) && (await own.executeTakeFirst())) return;
  throw notFound("You have no such upload on this gateway.", "It may have expired. Start the run again.");
}

/** Stores a bundle unread. To make room for it, the user's oldest uploads that no run needs are deleted. */
export function addBundle(
  db: Database,
  userId: string,
  bundle: Omit<Tables["bundle"], "size">,
  { largestUpload }: Limits,
): Promise<void> {
  const [size, most] = [bundle.content.length, SIZE_FOR_ONE_USER * largestUpload];
  return db.transaction().execute(async (transaction) => {
    // One user's uploads take turns, so that two cannot both take the last of the room.
    await sql`select pg_advisory_xact_lock(hashtextextended(${userId}, 1))`.execute(transaction);
    await requireUpload(transaction, bundle.uploadId, userId);
    while ((await sizeOfUploads(transaction, userId)) + size > most) {
      const oldest = unneeded(transaction).where("userId", "=", userId).where("id", "<>", bundle.uploadId);
      if ((await deleteUploads(transaction, oldest.orderBy("expiresAt").limit(1))) > 0) continue;
      throw new Refusal(413, {
        code: "unsupported",
        message: `Your uploads would pass ${most} bytes, which is all that the gateway keeps for one user.`,
        remedy:
          "Try again an hour after the deadlines of your other runs, or ask the operator to raise --largest-upload.",
      });
    }
    await transaction
      .insertInto("bundle")
      .values({ ...bundle, size, content: bytesOf(bundle.content) })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  });
}

/** One at a time, so that only one is in memory. */
export async function* contentsOf(db: Database, uploadId: string): AsyncGenerator<Uint8Array> {
  for (const { tree } of await bundlesOf(db, uploadId)) {
    const one = db
      .selectFrom("bundle")
      .select(inBase64("content"))
      .where("uploadId", "=", uploadId)
      .where("tree", "=", tree);
    yield Buffer.from((await one.executeTakeFirstOrThrow()).base64 ?? "", "base64");
  }
}

export async function deleteExpiredUploads(db: Database): Promise<void> {
  await deleteUploads(db, unneeded(db).where("expiresAt", "<", new Date()));
}

type Uploads = SelectQueryBuilder<Tables, "upload", { id: string }>;

function unneeded(db: Database): Uploads {
  const needed = db
    .selectFrom("coding")
    .innerJoin("run", "run.id", "runId")
    .select("uploadId")
    .where("deadline", ">", new Date(Date.now() - COLLECTING_MS));
  return db.selectFrom("upload").select("id").where("id", "not in", needed);
}

/** With the changes, logs and events of their runs, which quote the code. Returns how many. */
async function deleteUploads(db: Database, uploads: Uploads): Promise<number> {
  const ids = (await uploads.execute()).map(({ id }) => id);
  if (ids.length === 0) return 0;
  const runs = db.selectFrom("coding").select("runId").where("uploadId", "in", ids);
  await db.deleteFrom("event").where("runId", "in", runs).execute();
  await db.deleteFrom("upload").where("id", "in", ids).execute();
  return ids.length;
}

function bundlesOf(db: Database, uploadId: string): Promise<{ tree: string; size: number }[]> {
  return db.selectFrom("bundle").select(["tree", "size"]).where("uploadId", "=", uploadId).execute();
}

async function sizeOfUploads(db: Database, userId: string): Promise<number> {
  const { size } = await db
    .selectFrom("bundle")
    .innerJoin("upload", "upload.id", "uploadId")
    .select(sql<number>`coalesce(sum(size), 0)::float8`.as("size"))
    .where("userId", "=", userId)
    .executeTakeFirstOrThrow();
  return size;
}
