import type { Problem } from "errand";
import type { Context } from "hono";
import { forbidden, Refusal, wrongUsage } from "../core/refusal.ts";
import type { Values } from "./context.ts";
import type { Page } from "./layout.ts";

/** What a form shows: its values, and why they were refused if they were. */
export interface Form {
  values: Values;
  problem?: Problem | undefined;
}

export const BLANK: Form = { values: {} };

/** Before a secret field's name, it names the hidden field which says that the secret must be typed again. */
export const RETYPE = "retype-";

/** Acts on a posted form. If that is refused, shows it `again` with what was typed. */
export async function submit(
  context: Context,
  act: (values: Values) => Page,
  again: (form: Form) => Page,
): Promise<Response> {
  const values = await valuesOf(context);
  const actIfWhole = (): Page => {
    if (Object.keys(values).some((name) => name.startsWith(RETYPE) && !values[name.slice(RETYPE.length)]))
      throw wrongUsage("The password or key that you typed before was not kept.", "Type it again.");
    return act(values);
  };
  return orAgain(context, values, actIfWhole, again);
}

/** The page that `act` makes, or if that is refused, the form with these values. */
export async function orAgain(
  context: Context,
  values: Values,
  act: () => Page,
  again: (form: Form) => Page,
): Promise<Response> {
  try {
    return await act();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    context.status(error.status);
    return again({ values, problem: error.pageProblem });
  }
}

export function isForm({ req }: Context): boolean {
  return req.method === "POST" && /^application\/x-www-form-urlencoded/.test(req.header("content-type") ?? "");
}

export async function valuesOf(context: Context): Promise<Values> {
  // The check against forged requests looks only at the types that a form can have.
  if (!isForm(context)) throw forbidden("The request is not a form.", "Send it from one of the gateway's pages.");
  const entries = [...new URLSearchParams(await context.req.text())];
  // PostgreSQL fails on a NUL, even in a value that is only looked for.
  if (entries.some(([, value]) => value.includes("\0")))
    throw wrongUsage("The form holds a NUL character.", "Remove it and try again.");
  return Object.fromEntries(entries.map(([name, value]) => [name, value.replaceAll("\r\n", "\n")]));
}

/** Undefined for an empty field, which `Number` would make zero. */
export function numberIn(value: string | undefined): number | undefined {
  return value?.trim() ? Number(value) : undefined;
}
