import { Hono } from "hono";
import { html } from "hono/html";
import { forbidden } from "../../core/refusal.ts";
import type { Database } from "../../database/schema.ts";
import { clearLockout, lockouts } from "../../store/rate-limits.ts";
import { listTokens, revokeAllTokens, revokeToken } from "../../store/tokens.ts";
import { changeUser, findUser, type User } from "../../store/users.ts";
import { alert, type Content, card } from "../components.ts";
import { unconfirmed } from "../confirm.ts";
import type { Env, PageContext, PageServices } from "../context.ts";
import { controlsOf, NEW_PASSWORD, postForm } from "../controls.ts";
import { type Edit, showEdit, submitEdit } from "../edit.ts";
import { type Form, valuesOf } from "../form.ts";
import { page, redirectWithNotice } from "../layout.ts";
import { tokenTable } from "../token-table.ts";

export const USERS = "/operator/users";
export const ROLES: [string, string][] = [
  ["member", "Member"],
  ["operator", "Operator"],
];
const STATUSES: [string, string][] = [
  ["active", "Active"],
  ["disabled", "Disabled"],
];

/** One user's account, lockout and tokens. */
export function userPage({ db }: PageServices): Hono<Env> {
  const userOf = (context: PageContext): Promise<User> => findUser(db, context.req.param("id") ?? "");
  return new Hono<Env>()
    .get("/:id", async (context) => showEdit(db, editOf(db, context, await userOf(context))))
    .post("/:id", async (context) => submitEdit(db, context, editOf(db, context, await userOf(context))))
    .post("/:id/unlock", async (context) => {
      const { id, email } = await userOf(context);
      await clearLockout(db, email);
      return redirectWithNotice(context, `${USERS}/${id}`, "unlocked");
    })
    .post("/:id/tokens/:token/revoke", async (context) => {
      const { id } = await userOf(context);
      await revokeToken(db, context.req.param("token"), id);
      return redirectWithNotice(context, `${USERS}/${id}`, "revoked");
    })
    .post("/:id/tokens/revoke", async (context) => {
      const { id, email } = await userOf(context);
      const asked = unconfirmed(context, await valuesOf(context), {
        title: "Revoke all their tokens?",
        body: html`<p>Every terminal and script of <b>${email}</b> will have to log in again.</p>`,
        button: "Revoke all",
        about: id,
        back: `${USERS}/${id}`,
      });
      if (asked) return asked;
      await revokeAllTokens(db, id);
      return redirectWithNotice(context, `${USERS}/${id}`, "revokedAll");
    });
}

function editOf(db: Database, context: PageContext, user: User): Edit {
  return {
    table: "user",
    id: user.id,
    async read(db) {
      const { name, role, disabled } = await findUser(db, user.id);
      return { name, role, status: disabled ? "disabled" : "active" };
    },
    write(db, { name, role, status, password }) {
      const disabled = status ? status === "disabled" : undefined;
      if (user.id === context.var.user.id && (disabled || role === "member" || password))
        throw forbidden(
          "You cannot change your own role, status or password here.",
          "Ask another operator. Your password is on your account's page.",
        );
      return changeUser(db, user.id, { name, role, disabled, password: password || undefined });
    },
    show: (form) => show(db, context, user, form),
    list: USERS,
  };
}

async function show(db: Database, context: PageContext, user: User, form: Form): Promise<Response> {
  const path = `${USERS}/${user.id}`;
  const tokens = await listTokens(db, user.id);
  const query = new URLSearchParams({ user: user.email });
  const action = html`<div class="actions"><a class="button" href="/operator/spend?${query}">Their spend</a><a class="button" href="/operator/runs?${query}">Their runs</a></div>`;
  return page(context, { title: user.email, action }, [
    alert(form.problem),
    (await lockouts(db))(user.email) &&
      card("Locked out", [
        html`<p>There have been too many wrong passwords or codes for this account. That lasts up to 15 minutes.</p>`,
        postForm(context, `${path}/unlock`, html`<div><button>Clear the lockout</button></div>`),
      ]),
    card("Account", accountForm(context, user, form)),
    tokenTable(context, tokens, `${path}/tokens`, "They have no tokens."),
    tokens.length > 1 &&
      postForm(context, `${path}/tokens/revoke`, html`<div><button class="danger">Revoke all</button></div>`),
  ]);
}

function accountForm(context: PageContext, { id }: User, form: Form): Content {
  const { post, input, select } = controlsOf(context, form);
  const passwordHint = "Leave it empty to keep theirs. A new one signs their browsers out, and clears a lockout.";
  const rights =
    id === context.var.user.id
      ? html`<small>This is you. Only another operator can change your role or disable you. Your password is on <a href="/account">your account's page</a>.</small>`
      : [
          select("role", "Role", ROLES),
          select("status", "Status", STATUSES, "Disabling stops their sign-in and their tokens. Their runs are kept."),
          input("password", "New password", NEW_PASSWORD, passwordHint),
        ];
  return post(
    `${USERS}/${id}`,
    html`${input("name", "Name", { required: true, maxlength: 100, autocomplete: "off" })}${rights}
      <div class="actions"><button class="primary">Save</button><a class="button" href="${USERS}">Cancel</a></div>`,
    "narrow",
  );
}
