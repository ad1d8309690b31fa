import { hashOf } from "../core/ids.ts";
import { claimNote, readNote, writeNote } from "../store/notes.ts";
import type { Store } from "../store/open.ts";
import type { PageContext, Values } from "./context.ts";

const SECRET_FIELD = /^key$|password$/i;

/** Keeps a form that was sent after its user's session had ended, and returns its id. Of a secret, it keeps only that there was one. */
export async function saveDraft(store: Store, userId: string, { stamp = "", ...typed }: Values): Promise<string> {
  const id = hashOf(stamp);
  const kept = Object.entries(typed).map(([name, value]) => [name, value && SECRET_FIELD.test(name) ? "typed" : value]);
  await claimNote(store, keyOf(userId, id));
  await writeNote(store, keyOf(userId, id), Object.fromEntries(kept));
  return id;
}

/** The draft that a page's address names, if it is this user's. */
export async function draftOf(store: Store, { req, var: { user } }: PageContext): Promise<Values | undefined> {
  const id = req.method === "GET" && req.query("draft");
  return id && user ? (await readNote<Values>(store, keyOf(user.id, id)))?.content : undefined;
}

function keyOf(userId: string, id: string): string {
  return `draft ${userId} ${id}`;
}
