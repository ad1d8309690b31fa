import { Hono } from "hono";
import { html } from "hono/html";
import * as z from "zod";
import { singleLine, valid } from "../../core/validate.ts";
import { createToken, listTokens, revokeToken } from "../../store/tokens.ts";
import { alert, card } from "../components.ts";
import type { Env, PageContext, PageServices } from "../context.ts";
import { controlsOf } from "../controls.ts";
import { BLANK, type Form, submit } from "../form.ts";
import { page, redirectWithNotice } from "../layout.ts";
import { tokenTable } from "../token-table.ts";

const newToken = z.object({ name: singleLine(100).min(1) });

/** Without autocomplete, or Back would fill the form in again, one click away from a second token. */
const NAME = { required: true, maxlength: 100, placeholder: "What it is for", autocomplete: "off" };

export function tokenPages({ db }: PageServices): Hono<Env> {
  const list = async (context: PageContext, form: Form, created?: string): Promise<Response> => {
    const tokens = await listTokens(db, context.var.user.id);
    const { post, input } = controlsOf(context, form);
    return page(
      context,
      { title: "Tokens", lead: "Each lets one terminal or script ask as you, until it is revoked." },
      [
        created &&
          html`<div class="notice good" role="status"><b>Copy your token now.</b> You will not be able to see it later.<pre class="secret">${created}</pre></div>`,
        tokenTable(context, tokens, "/tokens", html`No tokens yet. <code>errand login</code> makes one.`),
        card("New token", [
          alert(form.problem),
          post("/tokens", [input("name", "Name", NAME), html`<button class="primary">Create token</button>`], "row"),
          html`<small>A script passes it to errand in <code>ERRAND_TOKEN</code>, with this gateway's address in <code>ERRAND_BASE</code>.</small>`,
        ]),
      ],
    );
  };
  return new Hono<Env>()
    .get("/", (context) => list(context, BLANK))
    .post("/", (context) =>
      submit(
        context,
        async (values) => {
          const { token } = await createToken(db, context.var.user.id, valid(newToken, values).name);
          return list(context, BLANK, token);
        },
        (form) => list(context, form),
      ),
    )
    .post("/:id/revoke", async (context) => {
      await revokeToken(db, context.req.param("id"), context.var.user.id);
      return redirectWithNotice(context, "/tokens", "revoked");
    });
}
