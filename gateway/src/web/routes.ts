import { Hono } from "hono";
import { except } from "hono/combine";
import { csrf } from "hono/csrf";
import { createAuth } from "../auth/better-auth.ts";
import { sizeLimit } from "../auth/limits.ts";
import { wrongUsage } from "../core/refusal.ts";
import type { Settings } from "../core/settings.ts";
import type { Store } from "../store/open.ts";
import { assetRoutes } from "./assets.ts";
import type { Env, PageServices } from "./context.ts";
import { guardForms } from "./guard.ts";
import { agentPages } from "./operator/agents.ts";
import { budgetPages } from "./operator/budgets.ts";
import { allRunPages } from "./operator/runs.ts";
import { spendPages } from "./operator/spend.ts";
import { userPages } from "./operator/users.ts";
import { accountPages } from "./pages/account.ts";
import { connectPages } from "./pages/connect.ts";
import { homePage } from "./pages/home.ts";
import { runPages } from "./pages/runs.ts";
import { signInPages } from "./pages/sign-in.ts";
import { tokenPages } from "./pages/tokens.ts";
import { usagePage } from "./pages/usage.ts";
import { identify, operatorsOnly, signedIn } from "./session.ts";

/** Room for an agent's longest instructions, percent-encoded. */
const LARGEST_OPERATOR_FORM = 2 ** 20;

/** Everything that a browser visits. */
export function webRoutes(store: Store, settings: Settings): Hono<Env> {
  const services: PageServices = { ...store, settings, auth: createAuth(store, settings) };
  const forUsers = (pages: Hono<Env>): Hono<Env> => new Hono<Env>().use(signedIn).route("/", pages);
  return new Hono<Env>()
    .route("/", assetRoutes())
    .use(async (context, next) => {
      // PostgreSQL fails on a NUL, even in a value that is only looked for.
      if (context.req.url.includes("%00")) throw wrongUsage("The address holds a NUL character.", "Check the link.");
      await next();
    })
    .use(csrf({ origin: new URL(settings.url).origin }), except("/operator/*", sizeLimit()))
    .use("/operator/*", sizeLimit(LARGEST_OPERATOR_FORM))
    .use(identify(services), guardForms(services))
    .route("/", signInPages(services))
    .get("/", signedIn, (context) => homePage(services, context))
    .get("/usage", signedIn, (context) => usagePage(services, context))
    .route("/connect-cli", forUsers(connectPages(services)))
    .route("/runs", forUsers(runPages(services)))
    .route("/tokens", forUsers(tokenPages(services)))
    .route("/account", forUsers(accountPages(services)))
    .use("/operator/*", signedIn, operatorsOnly)
    .route("/operator", spendPages(services))
    .route("/operator/runs", allRunPages(services))
    .route("/operator/agents", agentPages(services))
    .route("/operator/users", userPages(services))
    .route("/operator/budgets", budgetPages(services));
}
