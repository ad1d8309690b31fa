import { Hono } from "hono";
import { html } from "hono/html";
import { forbidden } from "../../core/refusal.ts";
import { addUser, changeUser, findUser, listUsers, type User } from "../../store/users.ts";
import { alert, badge, card, table } from "../components.ts";
import type { Env, PageContext, PageServices } from "../context.ts";
import { BLANK, controlsOf, type Form, NEW_PASSWORD, submit } from "../form.ts";
import { type Page, page, redirectWithNotice } from "../layout.ts";

const LIST = "/operator/users";
const ROLES: [string, string][] = [
  ["member", "Member"],
  ["operator", "Operator"],
];

export function userPages({ db }: PageServices): Hono<Env> {
  const list = async (context: PageContext, form: Form): Promise<Response> => {
    const unverified = await db.selectFrom("user").select("id").where("emailVerified", "=", false).execute();
    const rows = (await listUsers(db)).map(({ id, email, name, role, disabled }) => [
      html`<a href="${LIST}/${id}">${email}</a>`,
      name !== email && name,
      role,
      [
        disabled ? badge("disabled", "bad") : badge("active", "good"),
        unverified.some((user) => user.id === id) && [" ", badge("address not verified", "warn")],
      ],
    ]);
    const { input, select } = controlsOf(form);
    return page(context, { title: "Users", lead: "Operators manage agents, users and budgets. Members only ask." }, [
      alert(form.problem),
      table(["Email", "Name", "Role", "Status"], rows),
      card(
        "Add a user",
        html`<form method="post" action="${LIST}">
          <div class="row">${input("email", "Email", { type: "email", required: true, autocomplete: "off" })}${input("name", "Name", { maxlength: 100, autocomplete: "off" })}</div>
          <div class="row">${select("role", "Role", ROLES)}${input("password", "Password", NEW_PASSWORD, "Leave it empty if they sign in through your OIDC provider.")}</div>
          <div><button class="primary">Add user</button></div>
        </form>`,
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
          return redirectWithNotice(context, LIST, "added");
        },
        (form) => list(context, form),
      ),
    )
    .get("/:id", async (context) => {
      const user = await findUser(db, context.req.param("id"));
      const values = { name: user.name, role: user.role, status: user.disabled ? "disabled" : "active" };
      return userForm(context, { values }, user);
    })
    .post("/:id", async (context) => {
      const user = await findUser(db, context.req.param("id"));
      return submit(
        context,
        async ({ name, role, status, password }) => {
          const disabled = status ? status === "disabled" : undefined;
          if (user.id === context.var.user.id && (disabled || role === "member" || password))
            throw forbidden(
              "You cannot change your own role, status or password here.",
              "Ask another operator. Your password is on your account's page.",
            );
          await changeUser(db, user.id, { name, role, disabled, password: password || undefined });
          return redirectWithNotice(context, LIST, "saved");
        },
        (form) => userForm(context, form, user),
      );
    });
}

function userForm(context: PageContext, form: Form, user: User): Page {
  const { input, select } = controlsOf(form);
  const rights =
    user.id === context.var.user.id
      ? html`<small>This is you. Only another operator can change your role or disable you. Your password is on <a href="/account">your account's page</a>.</small>`
      : [
          select("role", "Role", ROLES),
          select(
            "status",
            "Status",
            [
              ["active", "Active"],
              ["disabled", "Disabled"],
            ],
            "Disabling stops their sign-in and their tokens. Their runs are kept.",
          ),
          input("password", "New password", NEW_PASSWORD, "Leave it empty to keep theirs. A new one signs them out."),
        ];
  return page(context, { title: user.email }, [
    alert(form.problem),
    card(
      "Account",
      html`<form class="narrow" method="post" action="${LIST}/${user.id}">
        ${input("name", "Name", { required: true, maxlength: 100, autocomplete: "off" })}${rights}
        <div class="actions"><button class="primary">Save</button><a class="button" href="${LIST}">Cancel</a></div>
      </form>`,
    ),
  ]);
}
