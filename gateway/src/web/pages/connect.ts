import { Hono } from "hono";
import { html } from "hono/html";
import * as z from "zod";
import { LIMITS } from "../../auth/limits.ts";
import { singleLine, valid } from "../../core/validate.ts";
import { cliName, decideDevice, findDevice, issueCode } from "../../store/logins.ts";
import { countFailure } from "../../store/rate-limits.ts";
import { alert, type Content, definitionList } from "../components.ts";
import type { Env, PageContext, PageServices } from "../context.ts";
import { BLANK, controlsOf, type Form, submit, valuesOf } from "../form.ts";
import { dialog, type Page } from "../layout.ts";
import { withNext } from "../session.ts";

const request = z.object({
  port: z.coerce.number().int().min(1024).max(65_535),
  state: singleLine(200).min(1),
  code_challenge: z.string().regex(/^[\w-]{43}$/, "must be a SHA-256 hash in base64url"),
  code_challenge_method: z.literal("S256"),
  name: cliName,
});

/** With a query, approves the CLI that opened the browser; without, asks for a device's code. */
export function connectPages({ db }: PageServices): Hono<Env> {
  const queryOf = (context: PageContext): string => new URL(context.req.url).search;
  return new Hono<Env>()
    .get("/", (context) => {
      if (!queryOf(context)) return codeForm(context, BLANK);
      const { name } = valid(request, context.req.query());
      return approval(context, `/connect-cli${queryOf(context)}`, { Computer: name });
    })
    .post("/", async (context) => {
      const { port, state, code_challenge: challenge, name } = valid(request, context.req.query());
      const approved = (await valuesOf(context)).decision === "approve";
      const result: Record<string, string> = approved
        ? { code: await issueCode(db, context.var.user.id, name, challenge) }
        : { error: "access_denied" };
      return context.redirect(`http://127.0.0.1:${port}/callback?${new URLSearchParams({ ...result, state })}`, 303);
    })
    .post("/device", (context) =>
      submit(
        context,
        ({ code = "", decision }) =>
          countFailure(db, LIMITS.userCodes, context.var.user.id, async () => {
            if (!decision) {
              const { name, address } = await findDevice(db, code);
              const hidden = html`<input type="hidden" name="code" value="${code}">`;
              return approval(context, "/connect-cli/device", { Computer: name, "Asking from": address }, hidden);
            }
            await decideDevice(db, code, decision === "approve" ? context.var.user.id : null);
            return decided(context, decision === "approve");
          }),
        (form) => codeForm(context, form),
      ),
    );
}

function codeForm(context: PageContext, form: Form): Page {
  const attributes = {
    class: "user-code",
    placeholder: "XXXX-XXXX",
    autocomplete: "off",
    autocapitalize: "characters",
    spellcheck: "false",
    required: true,
    autofocus: true,
  };
  return dialog(
    context,
    "Connect a terminal",
    html`<p>Type the code that <code>errand login --device</code> shows. Never type one that somebody sent you.</p>
      ${alert(form.problem)}
      <form method="post" action="/connect-cli/device">
        ${controlsOf(form).input("code", "Code", attributes)}
        <button class="primary">Continue</button>
      </form>`,
  );
}

function approval(context: PageContext, action: string, about: Record<string, Content>, hidden?: Content): Page {
  return dialog(
    context,
    "Approve this terminal?",
    html`<p>It will be able to ask agents as you, spend your budget and read your runs, until you revoke its token.</p>
      ${definitionList({ ...about, Account: context.var.user.email })}
      <p class="notice warn">Approve only if you have just run <code>errand login</code> yourself.</p>
      <form class="choice" method="post" action="${action}">
        ${hidden}
        <button name="decision" value="deny">Deny</button>
        <button name="decision" value="approve" class="primary">Approve</button>
      </form>
      <form class="aside" method="post" action="${withNext("/sign-out", hidden ? "/connect-cli" : action)}">
        <button class="link">Use another account</button>
      </form>`,
  );
}

function decided(context: PageContext, approved: boolean): Page {
  return dialog(
    context,
    approved ? "Terminal approved" : "Terminal denied",
    html`<p>${approved ? "Go back to it: it will be logged in within a few seconds." : "It gets no token."} You can close this page.</p>
      <a class="button" href="/">See your agents</a>`,
  );
}
