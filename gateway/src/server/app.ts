import type { Problem } from "errand";
import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { matchedRoutes } from "hono/route";
import { sql } from "kysely";
import { cliRoutes } from "../api/authenticated.ts";
import { loginRoutes } from "../api/login.ts";
import { forbidden, notFound, Refusal } from "../core/refusal.ts";
import type { Settings } from "../core/settings.ts";
import type { Gateway } from "../store/open.ts";
import { protectiveHeaders } from "../web/headers.ts";
import { problemPage } from "../web/layout.ts";
import { webRoutes } from "../web/routes.ts";

const INTERNAL_ERROR: Problem = {
  code: "internal",
  message: "The gateway failed.",
  remedy: "Try again. Its operator will find the cause in its log.",
};

/** Every route. `closing` aborts when the server is stopping. */
export function createApp(gateway: Gateway, settings: Settings, closing: AbortSignal): Hono {
  const { db, log } = gateway;
  const app = new Hono();
  app.use(async (context, next) => {
    const start = performance.now();
    await next();
    // The route and not the address, which may hold a code.
    const route = matchedRoutes(context).find(({ method }) => method !== "ALL")?.path ?? "/*";
    const request = { method: context.req.method, route, status: context.res.status };
    if (route !== "/healthz") log.info({ ...request, ms: Math.round(performance.now() - start) }, "request");
  });
  app.use(...protectiveHeaders(settings));
  app.get("/healthz", async (context) => {
    const ok = !closing.aborted && (await sql`select 1`.execute(db).then(Boolean, () => false));
    return context.json({ ok }, ok ? 200 : 503);
  });
  app.route("/api/cli", cliRoutes(gateway, settings, closing));
  app.route("/api/cli", loginRoutes(gateway, settings));
  app.all("/api/cli/*", noSuchRoute);
  app.route("/", webRoutes(gateway, settings));
  app.notFound(noSuchRoute);
  app.onError((thrown, context) => {
    const error = thrown instanceof HTTPException && thrown.status === 403 ? fromAnotherSite(settings) : thrown;
    if (error instanceof HTTPException) return error.getResponse();
    if (!(error instanceof Refusal)) {
      // Not the error itself: a database's carries the query's values.
      log.error({ error: error.stack }, "a request failed");
      return problemResponse(context, INTERNAL_ERROR, 500);
    }
    const { status, problem } = error;
    if (status === 401) context.header("www-authenticate", "Bearer");
    if (status === 429 && problem.resetsAt)
      context.header("retry-after", String(Math.ceil((Date.parse(problem.resetsAt) - Date.now()) / 1000)));
    return problemResponse(context, wantsPage(context) ? error.pageProblem : problem, status);
  });
  return app;
}

function problemResponse(
  context: Context,
  problem: Problem,
  status: Refusal["status"] | 500,
): Response | Promise<Response> {
  context.status(status);
  return wantsPage(context) ? problemPage(context, status, problem) : context.json({ error: problem });
}

function wantsPage(context: Context): boolean {
  return context.req.header("accept")?.includes("text/html") ?? false;
}

function noSuchRoute(): never {
  throw notFound("There is nothing at this address.", "Check it for a typing mistake.");
}

function fromAnotherSite({ url }: Settings): Refusal {
  return forbidden("The form was not sent from one of the gateway's pages.", `Open ${url} and try again from there.`);
}
