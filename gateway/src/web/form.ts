import type { Problem } from "errand";
import type { Context } from "hono";
import { html } from "hono/html";
import { forbidden, Refusal, wrongUsage } from "../core/refusal.ts";
import { PASSWORD_LENGTH } from "../store/users.ts";
import type { Content, Html } from "./components.ts";
import type { Page } from "./layout.ts";

export type Values = Record<string, string | undefined>;

/** What a form shows: its values, and why they were refused if they were. */
export interface Form {
  values: Values;
  problem?: Problem | undefined;
}

type Attributes = Record<string, string | number | boolean>;

export const BLANK: Form = { values: {} };

export const NEW_PASSWORD = {
  type: "password",
  autocomplete: "new-password",
  minlength: PASSWORD_LENGTH.least,
  maxlength: PASSWORD_LENGTH.most,
};
export const PASSWORD_HINT = `At least ${PASSWORD_LENGTH.least} characters.`;

/** Acts on a posted form. If that is refused, shows it `again` with what was typed. */
export async function submit(
  context: Context,
  act: (values: Values) => Page,
  again: (form: Form) => Page,
): Promise<Response> {
  const values = await valuesOf(context);
  try {
    return await act(values);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    context.status(error.status);
    return again({ values, problem: error.problem });
  }
}

export async function valuesOf(context: Context): Promise<Values> {
  // The check against forged requests looks only at the types that a form can have.
  if (!context.req.header("content-type")?.startsWith("application/x-www-form-urlencoded"))
    throw forbidden("The request is not a form.", "Send it from one of the gateway's pages.");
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

/** The controls of one form. A password field is never filled in. */
export function controlsOf({ values }: Form): {
  input(name: string, label: string, attributes?: Attributes, hint?: Content): Html;
  area(name: string, label: string, rows: number, hint?: Content): Html;
  select(name: string, label: string, options: [value: string, label: string][], hint?: Content): Html;
} {
  const field = (name: string, label: string, hint: Content, control: (common: Html[]) => Html): Html =>
    html`<div class="field">
      <label for="${name}">${label}</label>
      ${control(spread({ id: name, name, "aria-describedby": Boolean(hint) && `${name}-hint` }))}
      ${hint && html`<small id="${name}-hint">${hint}</small>`}
    </div>`;
  return {
    input(name, label, attributes = {}, hint) {
      const value = attributes.type !== "password" && (values[name] ?? false);
      return field(name, label, hint, (common) => html`<input${common}${spread({ ...attributes, value })}>`);
    },
    // A browser drops one line break after the tag, which would otherwise be the text's own.
    area: (name, label, rows, hint) =>
      field(name, label, hint, (common) => html`<textarea${common} rows="${rows}">${"\n"}${values[name]}</textarea>`),
    select(name, label, options, hint) {
      const choices = options.map(
        ([value, text]) => html`<option${spread({ value, selected: value === values[name] })}>${text}</option>`,
      );
      return field(name, label, hint, (common) => html`<select${common}>${choices}</select>`);
    },
  };
}

function spread(attributes: Attributes): Html[] {
  return Object.entries(attributes)
    .filter(([, value]) => value !== false)
    .map(([name, value]) => html` ${name}="${value}"`);
}
