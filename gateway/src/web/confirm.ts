import { html } from "hono/html";
import type { Content } from "./components.ts";
import type { PageContext, Values } from "./context.ts";
import { hidden, postForm } from "./controls.ts";
import { type Page, question } from "./layout.ts";

export interface Confirmation {
  title: string;
  /** What would happen. */
  body: Content;
  button: string;
  /** What the answer depends on. If it has changed by then, the question is asked again. */
  about: string;
  /** Where to go instead. */
  back: string;
}

/** The page that asks before a form acts, or undefined once it has been answered. A script has no stamp, and is not asked. */
export function unconfirmed(
  context: PageContext,
  { stamp, confirmed, ...values }: Values,
  { title, body, button, about, back }: Confirmation,
): Page | undefined {
  if (stamp === undefined || confirmed === about) return undefined;
  const choice = html`${hidden({ ...values, confirmed: about })}<a class="button" href="${back}">Cancel</a><button class="danger">${button}</button>`;
  return question(context, title, [body, postForm(context, context.req.path, choice, "choice")]);
}
