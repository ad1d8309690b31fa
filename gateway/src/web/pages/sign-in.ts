import { Hono } from "hono";
import { html } from "hono/html";
import * as z from "zod";
import { CALLBACK, PROVIDER } from "../../auth/better-auth.ts";
import { LIMITS, networkOf, rateLimit } from "../../auth/limits.ts";
import { rethrowAsRefusal, signInProblem } from "../../auth/sign-in-problems.ts";
import { forbidden } from "../../core/refusal.ts";
import type { Settings } from "../../core/settings.ts";
import { singleLine, valid } from "../../core/validate.ts";
import { countFailure } from "../../store/rate-limits.ts";
import { newPassword } from "../../store/users.ts";
import { alert } from "../components.ts";
import type { Env, PageContext, PageServices } from "../context.ts";
import { controlsOf, NEW_PASSWORD, PASSWORD_HINT } from "../controls.ts";
import { BLANK, type Form, submit } from "../form.ts";
import { dialog, type Page } from "../layout.ts";
import { keepCookies, nextOf, withNext } from "../session.ts";

const EMAIL = { type: "email", autocomplete: "username", required: true, autofocus: true };

const signUpFields = z.object({
  email: z.string().trim().toLowerCase().max(254).pipe(z.email()),
  name: singleLine(100).optional(),
  password: newPassword,
});

export function signInPages({ auth, db, settings }: PageServices): Hono<Env> {
  const limited = rateLimit(db, LIMITS.signIns);
  const finishSignIn = (context: PageContext, signedIn: { headers: Headers }): Response => {
    keepCookies(context, signedIn);
    return context.redirect(nextOf(context, settings), 303);
  };
  const pages = new Hono<Env>()
    .get("/sign-in", (context) => {
      if (context.var.user) return context.redirect(nextOf(context, settings));
      const error = context.req.query("error");
      return signInForm(context, settings, { values: {}, problem: error ? signInProblem(error) : undefined });
    })
    .post("/sign-in", limited, (context) =>
      submit(
        context,
        async ({ email: typed = "", password = "" }) => {
          const email = typed.trim().toLowerCase();
          const signedIn = await countFailure(db, LIMITS.passwordsHere, { email, network: networkOf(context) }, () =>
            countFailure(db, LIMITS.passwordsAnywhere, { email }, () =>
              auth.api.signInEmail({ body: { email, password }, returnHeaders: true }).catch(rethrowAsRefusal),
            ),
          );
          return finishSignIn(context, signedIn);
        },
        (form) => signInForm(context, settings, form),
      ),
    )
    .use("/sign-up", async (_, next) => {
      if (!settings.signUp) throw forbidden("Sign-up is closed on this gateway.", "Ask its operator for an account.");
      await next();
    })
    .get("/sign-up", (context) => signUpForm(context, settings, BLANK))
    .post("/sign-up", rateLimit(db, LIMITS.signUps), (context) =>
      submit(
        context,
        async (values) => {
          const { email, name, password } = valid(signUpFields, values);
          const body = { email, name: name || email, password };
          return finishSignIn(
            context,
            await auth.api.signUpEmail({ body, returnHeaders: true }).catch(rethrowAsRefusal),
          );
        },
        (form) => signUpForm(context, settings, form),
      ),
    )
    .post("/sign-out", async (context) => {
      keepCookies(context, await auth.api.signOut({ headers: context.req.raw.headers, returnHeaders: true }));
      return context.redirect(withNext("/sign-in", nextOf(context, settings)), 303);
    });
  if (!settings.oidc) return pages;
  // A link and not a form, whose redirect to the provider the content security policy would stop.
  return pages
    .get("/sign-in/oidc", limited, async (context) => {
      const next = nextOf(context, settings);
      const body = {
        provider: PROVIDER,
        callbackURL: settings.url + next,
        errorCallbackURL: settings.url + withNext("/sign-in", next),
      };
      const started = await auth.api.signInSocial({ body, returnHeaders: true }).catch(rethrowAsRefusal);
      keepCookies(context, started);
      return context.redirect(started.response.url ?? "/sign-in");
    })
    .get(CALLBACK, limited, (context) => auth.handler(context.req.raw));
}

function signInForm(context: PageContext, settings: Settings, form: Form): Page {
  const { input } = controlsOf(context, form);
  const to = (path: string): string => withNext(path, nextOf(context, settings));
  return dialog(
    context,
    "Sign in",
    html`${alert(form.problem)}
      ${settings.oidc && html`<a class="button" href="${to("/sign-in/oidc")}">Continue with ${URL.parse(settings.oidc.issuer)?.hostname ?? "single sign-on"}</a><p class="or">or</p>`}
      <form method="post" action="${to("/sign-in")}">
        ${input("email", "Email", EMAIL)}
        ${input("password", "Password", { type: "password", autocomplete: "current-password", required: true })}
        <button class="primary">Sign in</button>
      </form>
      <p class="aside">No account? ${settings.signUp ? html`<a href="${to("/sign-up")}">Sign up</a>` : "Ask this gateway's operator."}</p>`,
  );
}

function signUpForm(context: PageContext, settings: Settings, form: Form): Page {
  const { post, input } = controlsOf(context, form);
  const to = (path: string): string => withNext(path, nextOf(context, settings));
  return dialog(
    context,
    "Make an account",
    html`${alert(form.problem)}
      ${post(
        to("/sign-up"),
        html`
        ${input("email", "Email", EMAIL)}
        ${input("name", "Name", { autocomplete: "name", maxlength: 100 }, "Optional.")}
        ${input("password", "Password", { ...NEW_PASSWORD, required: true }, PASSWORD_HINT)}
        <button class="primary">Sign up</button>`,
      )}
      <p class="aside">Have one already? <a href="${to("/sign-in")}">Sign in</a></p>`,
  );
}
