import { hashOf } from "../core/ids.ts";
import { claimNote, dropNote, readNote, writeNote } from "../store/notes.ts";
import type { Store } from "../store/open.ts";
import type { Values } from "./context.ts";

const SECRET_FIELD = /^key$|password$/i;

/** Keeps a form that was sent after its user's session had ended, and returns its id. Of a secret, it keeps only that there was one. */
export async function saveDraft(store: Store, userId: string, { stamp = "", ...typed }: Values): Promise<string> {
  const id = hashOf(stamp);
  const kept = Object.entries(typed).map(([name, value]) => [name, value && SECRET_FIELD.test(name) ? "typed" : value]);
  await claimNote(store, keyOf(userId, id));
  await writeNote(store, keyOf(userId, id), Object.fromEntries(kept));
  return id;
}

/** Undefined unless it is this user's. */
export async function draftOf(store: Store, userId: string, id: string): Promise<Values | undefined> {
  return (await readNote<Values>(store, keyOf(userId, id)))?.content;
}

export function dropDraft(store: Store, userId: string, id: string): Promise<void> {
  return dropNote(store, keyOf(userId, id));
}

function keyOf(userId: string, id: string): string {
  return `draft ${userId} ${id}`;
}
