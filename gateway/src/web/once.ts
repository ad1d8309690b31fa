import { setTimeout as sleep } from "node:timers/promises";
import type { Next } from "hono";
import { hashOf } from "../core/ids.ts";
import { conflict } from "../core/refusal.ts";
import { claimNote, dropNote, type Note, readNote, writeNote } from "../store/notes.ts";
import type { Store } from "../store/open.ts";
import type { PageContext } from "./context.ts";
import { finished } from "./layout.ts";
import { withNext } from "./session.ts";

/** A reply can hold a token or a cookie, so it is repeated only for as long as a double click or a reload needs. */
const REPEATED_MS = 120_000;
/** A form that has had no reply for this long was with a server that died. */
const LONGEST_WAIT_MS = 30_000;

interface Reply {
  location: string | null;
  cookies: string[];
  body: string;
}

/** Lets a form act once. The same form again, at whichever server, gets the first one's reply. */
export async function once(store: Store, context: PageContext, next: Next): Promise<Response | undefined> {
  const key = await keyOf(context);
  while (!(await claimNote(store, key))) {
    const earlier = await awaitReply(store, key);
    if (earlier) return repeat(context, earlier);
  }
  await next();
  const { res } = context;
  if (res.status >= 400 || context.var.repeatable) return void (await dropNote(store, key));
  const [location, cookies] = [res.headers.get("location"), res.headers.getSetCookie()];
  await writeNote(store, key, { location, cookies, body: await res.clone().text() } satisfies Reply);
  return undefined;
}

/** For a browser that is signed out: the reply to a form that has acted already, or undefined if it has not. */
export async function repeatSignedOut(store: Store, context: PageContext, page: string): Promise<Response | undefined> {
  const earlier = await awaitReply(store, await keyOf(context));
  if (!earlier) return undefined;
  // A new password replaces the session, so the second click of a double click comes with one that has ended.
  return earlier.content?.cookies.length ? repeat(context, earlier) : context.redirect(withNext("/sign-in", page), 303);
}

/** With the values, so that a form which is corrected and sent again is a new one. */
async function keyOf({ req }: PageContext): Promise<string> {
  return hashOf(`${req.path}\n${await req.text()}`);
}

/** Undefined if the form has not been sent, or had no effect. */
async function awaitReply(store: Store, key: string): Promise<Note<Reply> | undefined> {
  const note = await readNote<Reply>(store, key);
  if (!note || note.content) return note;
  if (note.ageMs > LONGEST_WAIT_MS)
    throw conflict("That form was sent already, and it is not known what came of it.", "Open its page again to see.");
  await sleep(50);
  return awaitReply(store, key);
}

async function repeat(context: PageContext, { content: reply, ageMs }: Note<Reply>): Promise<Response> {
  if (!reply || ageMs > REPEATED_MS)
    return finished(context, "Done already", "That form had its effect when it was first sent. Nothing more was done.");
  for (const cookie of reply.cookies) context.header("set-cookie", cookie, { append: true });
  return reply.location ? context.redirect(reply.location, 303) : context.html(reply.body);
}
