import { join } from "node:path";
import { expect, test } from "vitest";
import {
  OIDC_SECRET,
  openPage,
  send,
  sharedGateway,
  signIn,
  startLogin,
  startProvider,
  visitor,
} from "../lab/browser.ts";
import { freePort, PASSWORD, PROVIDER_KEY } from "../lab/gateway.ts";
import { eventually, newLab, postgresGateway } from "../lab/testing.ts";

const team = sharedGateway(async ({ gateway }) => {
  const { url, output } = await gateway.serve();
  await gateway.operate(["user", "add", "operator@example.com", "--operator"], PASSWORD);
  return { url, output };
});

test("an operator adds an agent, a user logs in, asks, follows up, spends the budget and logs out", async (context) => {
  const { lab, url } = team;
  const operator = await openPage(context, url);
  await operator.goto("/operator/agents/new");
  await signIn(operator, "operator@example.com");
  const provider = {
    Driver: "claude",
    Model: "scripted",
    "Base URL": `${lab.model.url}/claude`,
    "API key": PROVIDER_KEY,
  };
  expect(await send(operator, "Add agent", { Name: "Legal", Description: "Contracts", ...provider })).toContain(
    "Added.",
  );
  await operator.goto("/operator/users");
  await send(operator, "Add user", { Email: "member@example.com", Password: PASSWORD });
  await operator.goto("/operator/budgets");
  const budget = (amount) =>
    send(operator, "Set budget", { For: { label: "member@example.com" }, Amount: `${amount}` });
  await budget(100_000);

  const login = await startLogin(team);
  const member = await openPage(context, url);
  await member.goto(login.address);
  expect(await signIn(member, "member@example.com")).toContain("Approve this terminal?");
  expect(await send(member, "Approve")).toContain("Terminal approved");
  expect((await login.done).code).toBe(0);
  await member.reload();
  expect(await member.innerText("h1")).toBe("Terminal approved");
  expect((await lab.errand(["agents"])).stdout).toContain("1. Legal — Contracts");

  const ask = (message, options) => lab.json(["ask", "legal", "--session", "nda", message], options);
  const first = await ask("[[say Sign it.]]");
  expect(first).toMatchObject({ code: 0, answer: "Sign it." });
  const second = await ask("And the annex? [[say That too.]]");
  expect(second).toMatchObject({ code: 0, answer: "That too." });
  expect(JSON.stringify(lab.model.requests.at(-1).body)).toMatch(/Sign it\..*And the annex/);

  const spent = first.gateway.charged.tokens + second.gateway.charged.tokens;
  await member.goto(`/runs/${second.gateway.run}`);
  expect(await member.locator(".text").allInnerTexts()).toEqual(["And the annex? [[say That too.]]", "That too."]);
  await member.goto("/usage");
  expect(await member.innerText("main")).toContain(`${spent.toLocaleString("en")} of 100,000 tokens this month`);
  expect(await member.locator(".chart .bar").count()).toBeGreaterThan(0);
  await budget(spent + 20_000);
  await send(operator, "Replace budget");
  expect(await ask("the last that fits")).toMatchObject({ code: 0 });
  expect(await ask("one too many")).toMatchObject({ code: 3, error: { code: "budget" } });
  expect((await lab.errand(["whoami"])).stdout).toContain("tokens. It refuses every ask of legal.");

  const [token] = /errand_[\w-]+/.exec(lab.read(join(lab.env.ERRAND_HOME, "logins.json")));
  expect(await lab.json(["logout"])).toMatchObject({ code: 0, revoked: true });
  expect(await ask("hello?", { env: { ERRAND_BASE: url, ERRAND_TOKEN: token } })).toMatchObject({ code: 4 });
  expect([...operator.complaints, ...member.complaints]).toEqual([]);
  for (const secret of [token, PASSWORD, PROVIDER_KEY, new URL(login.address).searchParams.get("state")])
    expect(JSON.stringify(team.output)).not.toContain(secret);
});

test("a login that is denied in the browser exits 4", async (context) => {
  const [page, login] = [await openPage(context, team.url), await startLogin(team)];
  await page.goto(login.address);
  await signIn(page, "operator@example.com");
  expect(await send(page, "Deny")).toContain("Terminal denied");
  expect(await login.done).toMatchObject({ code: 4, stderr: expect.stringContaining("was not approved") });
  await page.reload();
  expect(await page.innerText("h1")).toBe("Terminal denied");
});

test("with an earlier gateway, which has no page for the result, the terminal's own listener tells it", async () => {
  const login = await startLogin(team);
  const { port, state } = Object.fromEntries(new URL(login.address).searchParams);
  const response = await fetch(`http://127.0.0.1:${port}/callback?error=access_denied&state=${state}`);
  expect([await response.text(), (await login.done).code]).toEqual([expect.stringContaining("not logged in"), 4]);
});

test("a device is logged in by its code, and logged out by revoking its token on the page", async (context) => {
  const [page, login] = [await openPage(context, team.url), await startLogin(team, "--device")];
  await eventually(() => login.output.stderr).toMatch(/[A-Z]{4}-[A-Z]{4}/);
  await page.goto(login.address);
  await signIn(page, "operator@example.com");
  expect(await send(page, "Continue", { Code: "AAAA-AAAA" })).toContain("No terminal is waiting");
  const typed = /[A-Z]{4}-[A-Z]{4}/.exec(login.output.stderr)[0].toLowerCase().replace("-", " ");
  expect(await send(page, "Continue", { Code: typed })).toContain("127.0.0.1");
  expect(await send(page, "Approve")).toContain("Terminal approved");
  expect((await login.done).code).toBe(0);
  expect((await team.lab.errand(["whoami"])).stdout).toContain("operator@example.com");

  await page.goto("/tokens");
  expect(await send(page, /^Revoke /)).toContain("The token is revoked.");
  expect((await team.lab.errand(["whoami"])).code).toBe(4);
});

test("OIDC lets in only those whom the operator added, until sign-up is opened", async (context) => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const [page, provider] = [await openPage(context, url), await startProvider(url)];
  const lab = await newLab({ agents: [] });
  const gateway = await postgresGateway(context, lab, { ERRAND_GATEWAY_OIDC_SECRET: OIDC_SECRET });
  const flags = [
    "--port",
    `${port}`,
    "--concurrency",
    "0",
    "--oidc-issuer",
    provider.issuer,
    "--oidc-client-id",
    "gateway",
  ];
  const enter = async (email, claims = {}, path = "/account") => {
    provider.claims = { sub: email, email, email_verified: true, ...claims };
    await page.context().clearCookies();
    await page.goto(path);
    await Promise.all([page.waitForEvent("load"), page.getByRole("link", { name: "Continue with" }).click()]);
    return page.innerText("main");
  };

  provider.isDown = true;
  const closed = await gateway.serve(flags);
  await gateway.operate(["user", "add", "added@example.com", "--no-password"]);
  expect(await enter("added@example.com")).toContain("cannot be reached");
  provider.isDown = false;
  expect(await enter("stranger@example.com")).toContain("sign-up is closed");
  expect(await enter("added@example.com", { sub: "impostor", email_verified: false })).toContain("has not verified");
  expect(await enter("added@example.com")).toMatch(/added@example.com.*have no password here/s);
  const connect = `/connect-cli?port=50000&state=s&code_challenge=${"x".repeat(43)}&code_challenge_method=S256&name=a+laptop`;
  expect(await enter("added@example.com", {}, connect)).toMatch(/Approve this terminal.*a laptop/s);
  await gateway.operate(["user", "set", "added@example.com", "--disable"]);
  expect(await enter("added@example.com")).toContain("This account is disabled.");
  expect((await closed.stop()).stdout).not.toContain(OIDC_SECRET);

  await gateway.serve([...flags, "--sign-up"]);
  expect(await enter("stranger@example.com", { role: "operator" })).toMatch(/stranger@example.com\s+Role\s+member/);
  // Whoever signs up first under somebody's address must not get a password to that person's account.
  const squatter = visitor(url);
  await squatter("/sign-up", {
    email: "late@example.com",
    password: PASSWORD,
    role: "operator",
    emailVerified: "true",
  });
  expect((await squatter("/operator/users")).status).toBe(403);
  expect(await enter("late@example.com")).toContain("has not verified");
  const twice = await visitor(url)("/sign-up", { email: "added@example.com", password: PASSWORD });
  expect(twice.text).toContain("has an account already");
  expect(page.complaints).toEqual([]);
});
