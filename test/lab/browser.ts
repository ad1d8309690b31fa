import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { afterAll, beforeEach, inject, onTestFinished } from "vitest";
import { CHECKOUT } from "./checkout.ts";
import { gatewayIn, PASSWORD, startPostgres } from "./gateway.ts";
import { openLab } from "./lab.ts";
import { eventually, needs, needsGateway, needsPostgres } from "./testing.ts";

const fromGateway = createRequire(join(CHECKOUT, "gateway/package.json"));

export const OIDC_SECRET = "dummy-client-secret-0123456789";

/**
 * One lab for a whole file, since the embedded database takes seconds to start. `prepare` gets it and its
 * gateway's command before the first test; the result holds those two and what `prepare` returns.
 */
export function sharedGateway(prepare) {
  const shared = {};
  let ready: Promise<unknown>;
  beforeEach(async (context) => {
    needsGateway(context);
    ready ??= openLab(inject("root"), { agents: ["claude"] }).then(async (lab) => {
      Object.assign(shared, { lab, gateway: gatewayIn(lab) });
      Object.assign(shared, await prepare(shared));
    });
    await ready;
  }, 180_000);
  afterAll(() => shared.lab?.close());
  return shared;
}

/**
 * A server on PostgreSQL for a whole file, with operator@example.com. `operator` is their visitor, `operate` runs one of
 * their commands without the cost of starting it, and `addMember` returns a new member with a token.
 */
export function sharedTeam(flags = []) {
  beforeEach(needsPostgres);
  return sharedGateway(async ({ lab }) => {
    const env = await startPostgres(lab);
    const gateway = gatewayIn(lab, env);
    const [server, { dispatch }] = await Promise.all([
      gateway.serve(flags),
      import("../../gateway/src/cli/dispatch.ts"),
    ]);
    const operate = (operation, subject = "", input = {}) =>
      dispatch({ database: env.ERRAND_GATEWAY_DATABASE }, env.ERRAND_GATEWAY_SECRET, { operation, subject, input });
    const addMember = async (email) => ({
      ...(await operate("user add", email, { password: PASSWORD })),
      token: (await operate("token create", email, { name: "laptop" })).token,
    });
    await operate("user add", "operator@example.com", { role: "operator", password: PASSWORD });
    const operator = await signedInVisitor(server.url, "operator@example.com");
    return { env, gateway, server, url: server.url, operate, addMember, operator };
  });
}

/** Starts `errand login`, and returns it with the address that it printed. */
export async function startLogin({ lab, url }, ...args) {
  const login = lab.spawn("errand", ["login", "--base", url, ...args], { env: { BROWSER: "true" } });
  await eventually(() => login.output.stderr).toMatch(/\/connect-cli\S*\s/);
  return { ...login, address: /http\S+\/connect-cli(\?\S+)?/.exec(login.output.stderr)[0] };
}

let chromium: Promise<{ close(): Promise<void> }> | undefined;
afterAll(async () => (await chromium)?.close());

/**
 * A page with its own cookies, in the file's one Chromium, which can reach only loopback.
 * Its `complaints` are what the content security policy stopped.
 */
export async function openPage(context, baseURL, options = {}) {
  needs(context, "chromium");
  chromium ??= fromGateway("playwright-core").chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  const page = await (await chromium).newPage({ baseURL, ...options });
  onTestFinished(() => page.close());
  const complaints = [];
  page.on(
    "console",
    (message) => message.text().includes("Content Security Policy") && complaints.push(message.text()),
  );
  return Object.assign(page, { complaints });
}

/** Fills in fields by their labels. */
export async function fill(page, fields) {
  for (const [label, value] of Object.entries(fields)) {
    const field = page.getByLabel(label, { exact: true });
    await ((await field.evaluate(({ tagName }) => tagName)) === "SELECT"
      ? field.selectOption(value)
      : field.fill(value));
  }
}

/** Fills in fields, presses a button, and returns the text of the page that follows. */
export async function send(page, button, fields = {}) {
  await fill(page, fields);
  await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: button, exact: true }).click()]);
  return page.innerText("body");
}

export const signIn = (page, email) => send(page, "Sign in", { Email: email, Password: PASSWORD });

/** Signs a page's browser in, as another of its tabs would. */
export const switchAccount = (page, url, email) =>
  page.request.post("/sign-in", { form: { email, password: PASSWORD }, headers: { origin: url }, maxRedirects: 0 });

/** A page at `path`, signed in. */
export async function openAs(context, url, email, path) {
  const page = await openPage(context, url);
  await switchAccount(page, url, email);
  await page.goto(path);
  return page;
}

/** A browser without the rendering: it keeps cookies, posts a form if given one, and follows no redirect. */
export function visitor(url, always = {}) {
  const cookies = new Map();
  return async (path, form, headers = {}) => {
    const response = await fetch(new URL(path, url), {
      method: form ? "POST" : "GET",
      body: form && new URLSearchParams(form),
      redirect: "manual",
      headers: { accept: "text/html", origin: url, cookie: [...cookies.values()].join("; "), ...always, ...headers },
    });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const { status, headers: received } = response;
    return { status, headers: received, location: received.get("location"), text: await response.text() };
  };
}

export async function signedInVisitor(url, email) {
  const visit = visitor(url);
  const { status, text } = await visit("/sign-in", { email, password: PASSWORD });
  if (status !== 303) throw new Error(`${email} could not sign in: ${text}`);
  return visit;
}

/** A real OIDC provider on loopback, whose client is the gateway at `url`. Whoever comes is the person in `claims`. */
export async function startProvider(url) {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => new Promise((closed) => server.close(closed).closeAllConnections()));
  const state = { issuer: `http://127.0.0.1:${server.address().port}`, claims: {}, isDown: false };
  const provider = new (fromGateway("oidc-provider").Provider)(state.issuer, {
    clients: [{ client_id: "gateway", client_secret: OIDC_SECRET, redirect_uris: [`${url}/api/auth/callback/oidc`] }],
    claims: { email: ["email", "email_verified"], profile: ["name", "role"] },
    ttl: { Interaction: 600, Grant: 600, Session: 600, AccessToken: 600, IdToken: 600 },
    cookies: { keys: ["dummy-cookie-key"] },
    // Its own sign-in pages load a font from the internet.
    features: { devInteractions: { enabled: false } },
    findAccount: (_, accountId) => ({ accountId, claims: () => state.claims }),
  });
  const handle = provider.callback();
  server.on("request", async (request, response) => {
    if (state.isDown) return response.writeHead(503).end();
    if (!request.url.startsWith("/interaction/")) return handle(request, response);
    const accountId = state.claims.sub;
    const grant = new provider.Grant({ accountId, clientId: "gateway" });
    grant.addOIDCScope("openid email profile");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  return state;
}
