import { Hono } from "hono";
import { html } from "hono/html";
import { lockouts } from "../../store/rate-limits.ts";
import { addUser, listUsers } from "../../store/users.ts";
import { alert, badge, card, table } from "../components.ts";
import type { Env, PageContext, PageServices } from "../context.ts";
import { controlsOf, NEW_PASSWORD } from "../controls.ts";
import { BLANK, type Form, submit } from "../form.ts";
import { page, redirectWithNotice } from "../layout.ts";
import { ROLES, USERS, userPage } from "./user.ts";

export function userPages(services: PageServices): Hono<Env> {
  const { db } = services;
  const list = async (context: PageContext, form: Form): Promise<Response> => {
    const unverified = await db.selectFrom("user").select("id").where("emailVerified", "=", false).execute();
    const isLockedOut = await lockouts(db);
    const rows = (await listUsers(db)).map(({ id, email, name, role, disabled }) => [
      html`<a href="${USERS}/${id}">${email}</a>`,
      name !== email && name,
      role,
      [
        disabled
          ? badge("disabled", "bad")
          : isLockedOut(email)
            ? badge("locked out", "warn")
            : badge("active", "good"),
        unverified.some((user) => user.id === id) && [" ", badge("address not verified", "warn")],
      ],
    ]);
    const { post, input, select } = controlsOf(context, form);
    return page(context, { title: "Users", lead: "Operators manage agents, users and budgets. Members only ask." }, [
      alert(form.problem),
      table(["Email", "Name", "Role", "Status"], rows),
      card(
        "Add a user",
        post(
          USERS,
          html`<div class="row">${input("email", "Email", { type: "email", required: true, autocomplete: "off" })}${input("name", "Name", { maxlength: 100, autocomplete: "off" })}</div>
          <div class="row">${select("role", "Role", ROLES)}${input("password", "Password", NEW_PASSWORD, "Leave it empty if they sign in through your OIDC provider.")}</div>
          <div><button class="primary">Add user</button></div>`,
        ),
      ),
    ]);
  };
  return new Hono<Env>()
    .get("/", (context) => list(context, BLANK))
    .post("/", (context) =>
      submit(
        context,
        async ({ email, name, role, password }) => {
          await addUser(db, { email, name, role, password: password || undefined });
          return redirectWithNotice(context, USERS, "added");
        },
        (form) => list(context, form),
      ),
    )
    .route("/", userPage(services));
}
