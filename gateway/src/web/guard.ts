import type { MiddlewareHandler } from "hono";
import { conflict, wrongUsage } from "../core/refusal.ts";
import type { Vault } from "../database/vault.ts";
import type { Env, PageServices } from "./context.ts";
import { draftOf, dropDraft, saveDraft } from "./drafts.ts";
import { isForm, valuesOf } from "./form.ts";
import { once, repeatSignedOut } from "./once.ts";
import { withNext } from "./session.ts";

/** Whom a page was shown to, and where. It is encrypted with a fresh nonce, so it also tells one showing from any other. */
interface Stamp {
  userId: string | undefined;
  page: string;
  /** The id of the draft that the page was filled from. */
  draft: string | undefined;
}

/**
 * Gives each page a stamp, and holds the forms that bear one to their word: they act once, only for the account that
 * they were shown to, and what was typed outlives the session. A script's request has no stamp, and passes as it is.
 */
export function guardForms(services: PageServices): MiddlewareHandler<Env> {
  const { vault, settings } = services;
  return async (context, next) => {
    const { user } = context.var;
    const values = isForm(context) ? await valuesOf(context) : {};
    const posted = values.stamp === undefined ? undefined : readStamp(vault, values.stamp);
    const draft = context.req.method === "GET" ? context.req.query("draft") : undefined;
    // A form's own address may not be a page, so the reply to one stands for the page that held it.
    const stamp: Stamp = { userId: user?.id, page: posted?.page ?? addressOf(context.req.url), draft };
    context.set("stamp", vault.encrypt(JSON.stringify(stamp), "stamp", "stamps"));
    if (!posted) {
      if (user && draft) context.set("draft", await draftOf(services, user.id, draft));
      return next();
    }
    if (posted.userId && !user) {
      const repeated = await repeatSignedOut(services, context, posted.page);
      if (repeated) return repeated;
      const back = new URL(posted.page, settings.url);
      back.searchParams.set("draft", await saveDraft(services, posted.userId, values));
      return context.redirect(withNext("/sign-in", back.pathname + back.search), 303);
    }
    if (posted.userId && posted.userId !== user.id)
      throw conflict(
        `That page was opened with another account, and this browser is now signed in as ${user.email}.`,
        "Nothing was done. Open the page again, and check whose it is.",
      );
    // Or Back would bring the draft again, and say that nothing was done.
    if (user && posted.draft) await dropDraft(services, user.id, posted.draft);
    return once(services, context, next);
  };
}

function readStamp(vault: Vault, sealed: string): Stamp {
  try {
    return JSON.parse(vault.decrypt(sealed, "stamp", "stamps"));
  } catch {
    throw wrongUsage("The form is not one of this gateway's.", "Open its page again, and send it from there.");
  }
}

/** Without what only one showing of the page needs. */
function addressOf(url: string): string {
  const address = new URL(url);
  for (const name of ["done", "draft"]) address.searchParams.delete(name);
  return address.pathname + address.search;
}
