import type { Problem } from "errand";
import type { Context } from "hono";
import { html } from "hono/html";
import { ICON, STYLE } from "./assets.ts";
import { type Content, type Html, withInlineCode } from "./components.ts";
import type { PageContext } from "./context.ts";

export type Page = Response | Promise<Response>;

const OWN = { "/": "Agents", "/runs": "Runs", "/usage": "Usage", "/tokens": "Tokens", "/account": "Account" };
const OPERATOR = {
  "/operator/spend": "Spend",
  "/operator/runs": "All runs",
  "/operator/agents": "All agents",
  "/operator/users": "Users",
  "/operator/budgets": "Budgets",
};

/** An address carries only the key, so that a link cannot put words on a page. */
const NOTICES = {
  added: "Added.",
  saved: "Saved.",
  removed: "Removed.",
  revoked: "The token is revoked.",
  revokedAll: "All their tokens are revoked.",
  cancelled: "The run has been told to stop.",
  ended: "The run had ended already.",
  unlocked: "The lockout is cleared.",
  password: "Your password is changed, and your other browsers are signed out.",
};

const BRAND = html`<a class="brand" href="/"><img src="${ICON.path}" alt="" width="26" height="26">errand <span>gateway</span></a>`;

/** A page for a user who is signed in. */
export function page(
  context: PageContext,
  head: { title: string; lead?: Content; action?: Content },
  body: Content,
): Page {
  const { user } = context.var;
  const links = (entries: Record<string, string>): Html[] =>
    Object.entries(entries).map(([path, label]) => {
      const here = `${context.req.path}/`.startsWith(`${path}/`);
      return html`<a href="${path}" aria-current="${here ? "page" : "false"}">${label}</a>`;
    });
  const notice = Object.entries(NOTICES).find(([key]) => key === context.req.query("done"))?.[1];
  return document(
    context,
    head.title,
    html`<body class="app">
      <a class="skip" href="#main">Skip to the content</a>
      <header>
        ${BRAND}
        <nav aria-label="Pages">${links(OWN)}${user.role === "operator" && html`<p>Operator</p>${links(OPERATOR)}`}</nav>
        <form class="who" method="post" action="/sign-out"><span>${user.email}</span><button class="link">Sign out</button></form>
      </header>
      <main id="main">
        <div class="title"><div><h1>${head.title}</h1>${head.lead && html`<p>${head.lead}</p>`}</div>${head.action}</div>
        ${notice && html`<p class="notice good" role="status">${notice}</p>`}
        ${context.var.draft && html`<p class="notice warn" role="status"><b>Your session had ended, so nothing was done.</b> What you had typed is here, except any password or key. Check it, and try again.</p>`}
        ${body}
      </main>
    </body>`,
  );
}

/** A page with one question and no navigation. */
export function dialog(context: Context, title: string, body: Content): Page {
  return document(
    context,
    title,
    html`<body class="dialog"><header>${BRAND}</header><main class="card"><h1>${title}</h1>${body}</main></body>`,
  );
}

/** A dialog in reply to a form that has not acted yet. */
export function question(context: PageContext, title: string, body: Content): Page {
  context.set("repeatable", true);
  return dialog(context, title, body);
}

/** A dialog with nothing left to do. */
export function finished(context: Context, title: string, text: Content): Page {
  return dialog(context, title, html`<p>${text}</p><a class="button" href="/">Back to the gateway</a>`);
}

export function problemPage(context: Context, status: number, { message, remedy }: Problem): Page {
  const titles: Record<number, string> = { 403: "Not allowed", 404: "Not found", 500: "Something broke" };
  return finished(context, titles[status] ?? "That did not work", [message, " ", withInlineCode(remedy)]);
}

/** Ends a form that succeeded, so that reloading does not send it again. */
export function redirectWithNotice(context: Context, path: string, notice: keyof typeof NOTICES): Response {
  return context.redirect(`${path}?done=${notice}`, 303);
}

function document(context: Context, title: string, body: Html): Page {
  return context.html(html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${title} · errand gateway</title>
    <link rel="icon" href="${ICON.path}">
    <link rel="stylesheet" href="${STYLE.path}">
  </head>
  ${body}
</html>`);
}
