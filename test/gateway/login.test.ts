import { createHash } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { sharedGateway, signedInVisitor, visitor } from "../lab/browser.ts";
import { api, freePort, gatewayIn, PASSWORD, POSTGRES, query, startPostgres } from "../lab/gateway.ts";
import { needsPostgres } from "../lab/testing.ts";

const PUBLIC = "https://gateway.example.com";
const VERIFIER = "a-verifier-for-tests-0123456789-0123456789-0123456789";
const challengeOf = (verifier) => createHash("sha256").update(verifier).digest("base64url");
const REQUEST = {
  port: "50000",
  state: "a state & more",
  code_challenge: challengeOf(VERIFIER),
  code_challenge_method: "S256",
  name: "laptop",
};

/** Two servers on one database. The second believes that it is behind a proxy with TLS. */
const team = sharedGateway(async ({ lab }) => {
  if (!POSTGRES) return {};
  const env = await startPostgres(lab);
  const [gateway, port] = [gatewayIn(lab, env), await freePort()];
  const [{ url }] = await Promise.all([gateway.serve(), gateway.serve(["--port", `${port}`, "--url", PUBLIC])]);
  await gateway.addUser("one@example.com");
  return { env, gateway, url, other: `http://127.0.0.1:${port}`, one: await signedInVisitor(url, "one@example.com") };
});

const connect = (changes = {}) => `/connect-cli?${new URLSearchParams({ ...REQUEST, ...changes })}`;
const redeem = (body) => api(team.other, "", "token", body);
const statusOf = async (body) => (await redeem(body)).response.status;
const answer = (verifier, decision) => team.one(connect({ code_challenge: challengeOf(verifier) }), { decision });
const codeFor = async (verifier, decision = "approve") =>
  new URL((await answer(verifier, decision)).location).searchParams.get("code");
const execute = (statement) => team.lab.sh(`${POSTGRES}/psql -c '${statement}' ${team.env.ERRAND_GATEWAY_DATABASE}`);
const expire = () => execute('update login set "expiresAt" = now()');

test("a code from one server is a token at another, once, and only with its verifier", async (context) => {
  needsPostgres(context);
  expect(await team.one(`${connect()}&decision=approve`)).toMatchObject({ status: 200, location: null });
  const { location } = await team.one(connect(), { decision: "approve" });
  expect(location).toMatch(/^http:\/\/127\.0\.0\.1:50000\/callback\?code=[\w-]+&state=a\+state\+%26\+more&return=1$/);
  const code = new URL(location).searchParams.get("code");
  expect(query(team.env, "select * from login")).toHaveLength(1);
  expect(JSON.stringify(query(team.env, "select * from login"))).not.toContain(code);

  expect(await statusOf({ deviceCode: code })).toBe(401);
  const tries = await Promise.all([1, 2, 3, 4].map(() => redeem({ code, verifier: VERIFIER })));
  expect(tries.map(({ response }) => response.status).sort()).toEqual([200, 401, 401, 401]);
  expect((await api(team.url, tries.find(({ token }) => token).token, "me")).user.email).toBe("one@example.com");

  expect((await answer(VERIFIER, "deny")).text).toContain("Terminal approved");
  expect(await statusOf({ code: await codeFor("denied", "deny"), verifier: "denied" })).toBe(401);
  expect((await answer("denied", "approve")).text).toContain("Terminal denied");

  const stolen = await codeFor("stolen");
  expect(await statusOf({ code: stolen, verifier: challengeOf("stolen") })).toBe(401);
  expect(await statusOf({ code: stolen, verifier: "stolen" })).toBe(401);
  const late = await codeFor("late");
  expire();
  expect(await statusOf({ code: late, verifier: "late" })).toBe(401);
  expect((await redeem({ code })).error.message).toBe("The verifier is missing.");
});

test("an approval needs a loopback port, S256, and a form from the gateway's own page", async (context) => {
  needsPostgres(context);
  for (const change of [
    { port: "1@example.com" },
    { port: "80" },
    { code_challenge_method: "plain" },
    { code_challenge: "" },
    { state: "" },
  ])
    expect(await team.one(connect(change), { decision: "approve" })).toMatchObject({ status: 400, location: null });
  for (const headers of [
    { origin: "https://elsewhere.example.com" },
    { origin: "null", "sec-fetch-site": "same-site" },
    { origin: "https://elsewhere.example.com", "content-type": "application/json" },
  ])
    expect(await team.one(connect(), { decision: "approve" }, headers)).toMatchObject({ status: 403, location: null });
  expect((await visitor(team.url)(connect(), { decision: "approve" })).location).toMatch(/^\/sign-in/);
});

test("a device waits, then gets one token, or none if it is denied or late", async (context) => {
  needsPostgres(context);
  const start = () => api(team.other, "", "device", { name: "server" });
  const decide = ({ userCode }, decision) => team.one("/connect-cli/device", { code: userCode, decision });
  const [approved, denied, late] = [await start(), await start(), await start()];
  expect(approved).toMatchObject({ verificationUri: `${PUBLIC}/connect-cli`, interval: 2, expiresIn: 600 });
  await team.one("/connect-cli/device", { code: approved.userCode });
  expect(await statusOf({ deviceCode: approved.deviceCode })).toBe(202);

  await decide(approved, "approve");
  await decide(denied, "deny");
  expect((await decide(denied, "approve")).status).toBe(404);
  const statuses = [];
  for (const { deviceCode } of [approved, approved, denied, late]) statuses.push(await statusOf({ deviceCode }));
  expect(statuses).toEqual([200, 401, 401, 202]);
  expire();
  expect((await decide(late, "approve")).status).toBe(404);
  expect(await statusOf({ deviceCode: late.deviceCode })).toBe(401);
});

test("wrong passwords and codes are limited across servers, without shutting out other clients of a proxy", async (context) => {
  needsPostgres(context);
  await team.gateway.addUser("two@example.com");
  const from = (forwarded, url, password) =>
    visitor(url, { "x-forwarded-for": forwarded, "sec-fetch-site": "same-origin" })("/sign-in", {
      email: "two@example.com",
      password,
    });
  const guesses = await Promise.all(
    Array.from({ length: 12 }, (_, n) =>
      from(`198.51.100.${n}, 2001:db8::${n}`, n % 2 ? team.url : team.other, "wrong"),
    ),
  );
  expect(guesses.map(({ status }) => status).sort()).toEqual([...Array(10).fill(403), 429, 429]);
  expect((await from("2001:db8::ff", team.url, PASSWORD)).status).toBe(429);
  expect((await from("203.0.113.7", team.url, PASSWORD)).status).toBe(303);

  const two = await signedInVisitor(team.url, "two@example.com");
  for (let n = 0; n < 10; n++) expect((await two("/connect-cli/device", { code: "BBBB-BBBB" })).status).toBe(404);
  const { userCode } = await api(team.url, "", "device", {});
  expect((await two("/connect-cli/device", { code: userCode, decision: "approve" })).status).toBe(429);
});

test("the routes that need no login answer 429 and 413", async (context) => {
  needsPostgres(context);
  const starts = await Promise.all(
    Array.from({ length: 31 }, () => api(team.url, "", "device", {}, { "x-forwarded-for": "203.0.113.9" })),
  );
  const refused = starts.filter(({ response }) => response.status === 429);
  expect(refused.map(({ response }) => response.headers.has("retry-after"))).toEqual([true]);
  const large = "x".repeat(20_000);
  for (const path of ["device", "token"]) expect((await api(team.url, "", path, { large })).response.status).toBe(413);
  expect((await visitor(team.url)("/sign-in", { email: large })).status).toBe(413);
});

test("signing in leads only to the gateway's own pages, with a Secure cookie under https", async (context) => {
  needsPostgres(context);
  const after = async (next) => (await team.one(`/sign-in?${new URLSearchParams({ next })}`)).location;
  expect(await after("/runs?before=x")).toBe("/runs?before=x");
  for (const next of [
    "//example.com",
    "/\\example.com",
    "/.//example.com",
    "https://example.com",
    "/\t/example.com",
    "javascript:1",
  ])
    expect(await after(next)).toBe("/");
  const { headers } = await visitor(team.other, { origin: PUBLIC })("/sign-in", {
    email: "one@example.com",
    password: PASSWORD,
  });
  expect(headers.getSetCookie()[0]).toMatch(/^__Secure-errand.*HttpOnly; Secure; SameSite=Lax/);
  expect(headers.get("strict-transport-security")).toContain("max-age");
});

test("sign-up is closed, and better-auth's own routes are not served", async (context) => {
  needsPostgres(context);
  const newcomer = { email: "new@example.com", name: "new", password: PASSWORD };
  expect((await visitor(team.url)("/sign-up", newcomer)).status).toBe(403);
  for (const path of ["sign-up/email", "sign-in/email", "update-user"])
    expect((await team.one(`/api/auth/${path}`, newcomer)).status).toBe(404);
  expect(query(team.env, `select id from "user" where email = 'new@example.com'`)).toEqual([]);
});

test("a fault of the database is a page that gives nothing of it away", async (context) => {
  needsPostgres(context);
  execute("alter table ledger rename to hidden");
  onTestFinished(() => void execute("alter table hidden rename to ledger"));
  const { status, text } = await team.one("/usage");
  expect([status, text.includes("<h1>Something broke</h1>"), text.includes("ledger")]).toEqual([500, true, false]);
});
