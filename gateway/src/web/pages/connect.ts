import { Hono } from "hono";
import { html } from "hono/html";
import * as z from "zod";
import { LIMITS } from "../../auth/limits.ts";
import { singleLine, valid } from "../../core/validate.ts";
import {
  cliName,
  decideDevice,
  earlierVerdict,
  findDevice,
  issueCode,
  type Verdict,
  verdictOf,
} from "../../store/logins.ts";
import { countFailure } from "../../store/rate-limits.ts";
import { alert, type Content, definitionList } from "../components.ts";
import type { Env, PageContext, PageServices } from "../context.ts";
import { controlsOf, hidden, postForm } from "../controls.ts";
import { BLANK, type Form, orAgain, submit, valuesOf } from "../form.ts";
import { dialog, finished, type Page, question } from "../layout.ts";
import { withNext } from "../session.ts";

const request = z.object({
  port: z.coerce.number().int().min(1024).max(65_535),
  state: singleLine(200).min(1),
  code_challenge: z.string().regex(/^[\w-]{43}$/, "must be a SHA-256 hash in base64url"),
  code_challenge_method: z.literal("S256"),
  name: cliName,
});

/** With a CLI's query, approves the CLI that opened the browser; without, asks for a device's code. */
export function connectPages(services: PageServices): Hono<Env> {
  const { db } = services;
  const guess = <T>(context: PageContext, lookUp: () => Promise<T>): Promise<T> =>
    countFailure(db, LIMITS.userCodes, { email: context.var.user.email }, lookUp);
  const deviceApproval = async (context: PageContext, code: string): Promise<Response> => {
    const { name, address } = await guess(context, () => findDevice(db, code));
    return approval(context, "/connect-cli/device", { Computer: name, "Asking from": address }, code);
  };
  return new Hono<Env>()
    .get("/", async (context) => {
      const query = new URL(context.req.url).searchParams;
      query.delete("draft");
      const code = context.var.draft?.code;
      if (code)
        return orAgain(
          context,
          {},
          () => deviceApproval(context, code),
          (form) => codeForm(context, form),
        );
      if (query.size === 0) return codeForm(context, BLANK);
      const { name, code_challenge: challenge } = requestOf(context);
      const verdict = await verdictOf(services, challenge);
      return verdict ? decided(context, verdict) : approval(context, `/connect-cli?${query}`, { Computer: name });
    })
    .post("/", async (context) => {
      const { port, state, code_challenge: challenge, name } = requestOf(context);
      const approved = (await valuesOf(context)).decision === "approve";
      // A CLI stops listening once it has used a code, so a second click must not get the first one's redirect.
      context.set("repeatable", true);
      const verdict = await earlierVerdict(services, challenge);
      if (verdict) return decided(context, verdict);
      const code = await issueCode(db, approved ? context.var.user.id : null, name, challenge);
      const result = new URLSearchParams({ code, state, ...(!approved && { error: "access_denied" }), return: "1" });
      return context.redirect(`http://127.0.0.1:${port}/callback?${result}`, 303);
    })
    .get("/device", (context) => context.redirect("/connect-cli"))
    .post("/device", (context) =>
      submit(
        context,
        async ({ code = "", decision }) => {
          if (!decision) return deviceApproval(context, code);
          await guess(context, () => decideDevice(db, code, decision === "approve" ? context.var.user.id : null));
          return decided(context, decision === "approve" ? "approved" : "denied");
        },
        (form) => codeForm(context, form),
      ),
    );
}

function requestOf(context: PageContext): z.infer<typeof request> {
  return valid(request, context.req.query(), "Run `errand login` again, and open the whole address that it prints.");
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
  const { post, input } = controlsOf(context, form);
  return dialog(
    context,
    "Connect a terminal",
    html`<p>Type the code that <code>errand login --device</code> shows. Never type one that somebody sent you.</p>
      ${alert(form.problem)}
      ${post("/connect-cli/device", [input("code", "Code", attributes), html`<button class="primary">Continue</button>`])}`,
  );
}

function approval(context: PageContext, action: string, about: Record<string, Content>, code?: string): Page {
  const choice = html`${hidden({ code })}
    <button name="decision" value="deny">Deny</button>
    <button name="decision" value="approve" class="primary">Approve</button>`;
  return question(
    context,
    "Approve this terminal?",
    html`<p>It will be able to ask agents as you, spend your budget and read your runs, until you revoke its token.</p>
      ${definitionList({ ...about, Account: context.var.user.email })}
      <p class="notice warn">Approve only if you have just run <code>errand login</code> yourself.</p>
      ${postForm(context, action, choice, "choice")}
      <form class="aside" method="post" action="${withNext("/sign-out", code ? "/connect-cli" : action)}">
        <button class="link">Use another account</button>
      </form>`,
  );
}

function decided(context: PageContext, verdict: Verdict): Page {
  const result = verdict === "approved" ? "Go back to it to start asking." : "It gets no token.";
  return finished(context, `Terminal ${verdict}`, `${result} You can close this page.`);
}
