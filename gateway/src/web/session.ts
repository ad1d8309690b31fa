import type { Context, MiddlewareHandler } from "hono";
import { forbidden } from "../core/refusal.ts";
import type { Settings } from "../core/settings.ts";
import { findUser } from "../store/users.ts";
import type { Env, PageServices } from "./context.ts";

/** Reads the user afresh at each request, so that a change of role holds at once. */
export function identify({ auth, db }: PageServices): MiddlewareHandler<Env> {
  return async (context, next) => {
    const session = await auth.api.getSession({ headers: context.req.raw.headers });
    const user = session && (await findUser(db, session.user.id));
    if (user && !user.disabled) context.set("user", user);
    await next();
  };
}

export const signedIn: MiddlewareHandler<Env> = async (context, next) => {
  if (context.var.user) return next();
  // A form's own address may not be a page, so its sender goes back to the page that held it.
  const wanted = URL.parse(context.req.method === "POST" ? (context.req.header("referer") ?? "") : context.req.url);
  return context.redirect(withNext("/sign-in", wanted ? wanted.pathname + wanted.search : "/"), 303);
};

export const operatorsOnly: MiddlewareHandler<Env> = async (context, next) => {
  if (context.var.user.role !== "operator")
    throw forbidden("This page is for operators.", "Ask one to make the change, or to make you an operator.");
  await next();
};

/** Where to go after signing in: always a page of the gateway. */
export function nextOf(context: Context, { url }: Settings): string {
  const next = URL.parse(context.req.query("next") ?? "/", url);
  // A path such as /.//host resolves to //host, which a browser takes for another site.
  return next?.origin === new URL(url).origin && /^\/(?!\/)/.test(next.pathname) ? next.pathname + next.search : "/";
}

export function withNext(path: string, next: string): string {
  return next === "/" ? path : `${path}?${new URLSearchParams({ next })}`;
}

/** Passes on the cookies that a call of better-auth set. */
export function keepCookies(context: Context, { headers }: { headers: Headers }): void {
  for (const cookie of headers.getSetCookie()) context.header("set-cookie", cookie, { append: true });
}
