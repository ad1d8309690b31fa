import { Hono } from "hono";
import { html } from "hono/html";
import * as z from "zod";
import { LIMITS } from "../../auth/limits.ts";
import { rethrowAsRefusal } from "../../auth/sign-in-problems.ts";
import { valid } from "../../core/validate.ts";
import { countFailure } from "../../store/rate-limits.ts";
import { newPassword, PASSWORD_LENGTH } from "../../store/users.ts";
import { alert, card, definitionList } from "../components.ts";
import type { Env, PageContext, PageServices } from "../context.ts";
import { controlsOf, NEW_PASSWORD, PASSWORD_HINT } from "../controls.ts";
import { BLANK, type Form, submit } from "../form.ts";
import { page, redirectWithNotice } from "../layout.ts";
import { keepCookies } from "../session.ts";

const change = z.object({
  currentPassword: z.string().max(PASSWORD_LENGTH.most),
  newPassword,
});

export function accountPages({ auth, db }: PageServices): Hono<Env> {
  const show = async (context: PageContext, form: Form): Promise<Response> => {
    const { name, email, role } = context.var.user;
    const accounts = await auth.api.listUserAccounts({ headers: context.req.raw.headers });
    const { post, input } = controlsOf(context, form);
    const password = accounts.some(({ providerId }) => providerId === "credential")
      ? post(
          "/account",
          html`
          ${input("currentPassword", "Current password", { type: "password", autocomplete: "current-password", required: true })}
          ${input("newPassword", "New password", { ...NEW_PASSWORD, required: true }, PASSWORD_HINT)}
          <div><button class="primary">Change password</button></div>
          <small>Changing it will sign you out everywhere else. <a href="/tokens">Your tokens</a> will keep working.</small>`,
          "narrow",
        )
      : html`<p>You sign in through your provider, and have no password here.</p>`;
    return page(context, { title: "Account" }, [
      card("You", definitionList({ Name: name !== email && name, Email: email, Role: role })),
      card("Password", [alert(form.problem), password]),
    ]);
  };
  return new Hono<Env>()
    .get("/", (context) => show(context, BLANK))
    .post("/", (context) =>
      submit(
        context,
        async (values) => {
          const body = { ...valid(change, values), revokeOtherSessions: true };
          const changed = await countFailure(db, LIMITS.passwordsHere, { email: context.var.user.email }, () =>
            auth.api
              .changePassword({ body, headers: context.req.raw.headers, returnHeaders: true })
              .catch(rethrowAsRefusal),
          );
          keepCookies(context, changed);
          return redirectWithNotice(context, "/account", "password");
        },
        (form) => show(context, form),
      ),
    );
}
