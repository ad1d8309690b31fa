import { html } from "hono/html";
import { PASSWORD_LENGTH } from "../store/users.ts";
import type { Content, Html } from "./components.ts";
import type { PageContext, Values } from "./context.ts";
import { type Form, RETYPE } from "./form.ts";

type Attributes = Record<string, string | number | boolean>;

export const NEW_PASSWORD = {
  type: "password",
  autocomplete: "new-password",
  minlength: PASSWORD_LENGTH.least,
  maxlength: PASSWORD_LENGTH.most,
};
export const PASSWORD_HINT = `At least ${PASSWORD_LENGTH.least} characters.`;

export interface Controls {
  /** The form itself, around its `body`. */
  post(action: string, body: Content, kind?: string): Html;
  input(name: string, label: string, attributes?: Attributes, hint?: Content): Html;
  area(name: string, label: string, rows: number, hint?: Content): Html;
  select(name: string, label: string, options: [value: string, label: string][], hint?: Content): Html;
}

/** The controls of one form. A password field is never filled in: if something was typed there, it is asked for again. */
export function controlsOf(context: PageContext, form: Form): Controls {
  const values = { ...form.values, ...context.var.draft };
  const field = (name: string, label: string, hint: Content, control: (common: Html[]) => Html): Html =>
    html`<div class="field">
      <label for="${name}">${label}</label>
      ${control(spread({ id: name, name, "aria-describedby": Boolean(hint) && `${name}-hint` }))}
      ${hint && html`<small id="${name}-hint">${hint}</small>`}
    </div>`;
  const input: Controls["input"] = (name, label, attributes = {}, hint) => {
    const isSecret = attributes.type === "password";
    if (isSecret && !attributes.required && (values[name] || values[RETYPE + name])) {
      const again = html`<b class="again">Type it again. It has not been saved.</b>${hidden({ [RETYPE + name]: "yes" })}`;
      return input(name, label, { ...attributes, required: true }, again);
    }
    const value = !isSecret && (values[name] ?? false);
    return field(name, label, hint, (common) => html`<input${common}${spread({ ...attributes, value })}>`);
  };
  return {
    post: (action, body, kind) => postForm(context, action, [hidden({ shown: values.shown }), body], kind),
    input,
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

/** A form with its page's stamp, which `guardForms` needs. */
export function postForm(context: PageContext, action: string, body: Content, kind = ""): Html {
  return html`<form class="${kind}" method="post" action="${action}">${hidden({ stamp: context.var.stamp })}${body}</form>`;
}

/** A button in a table's row. `subject` tells a screen reader which row. */
export function rowButton(context: PageContext, action: string, label: string, subject: string): Html {
  return postForm(
    context,
    action,
    html`<button class="link danger" aria-label="${label} ${subject}">${label}</button>`,
  );
}

export function hidden(values: Values): Content {
  return Object.entries(values).map(
    ([name, value]) => value !== undefined && html`<input type="hidden" name="${name}" value="${value}">`,
  );
}

function spread(attributes: Attributes): Html[] {
  return Object.entries(attributes)
    .filter(([, value]) => value !== false)
    .map(([name, value]) => html` ${name}="${value}"`);
}
