import { expect, test } from "vitest";
import { openPage, sharedGateway, signedInVisitor, signIn, visitor } from "../lab/browser.ts";
import { api, PASSWORD, PROVIDER_KEY } from "../lab/gateway.ts";

const HOSTILE = `"'></textarea></title><img id=planted src=x><script>alert(1)</script>`;

const team = sharedGateway(async ({ gateway }) => {
  const { url } = await gateway.serve();
  const token = await gateway.addUser("operator@example.com", "--operator", "--name", HOSTILE);
  await gateway.addAgent("docs");
  return { url, token, operator: await signedInVisitor(url, "operator@example.com") };
});

/** Adds a member through the page, and signs them in. */
async function member(email) {
  await team.operator("/operator/users", { email, role: "member", password: PASSWORD });
  const visit = await signedInVisitor(team.url, email);
  const [token] = /errand_[\w-]{43}/.exec((await visit("/tokens", { name: "script" })).text);
  return { visit, token, path: await linkTo(email, "/operator/users") };
}

async function linkTo(text, list) {
  return new RegExp(`href="([^"]+)">${text}<`).exec((await team.operator(list)).text)[1];
}

const agentForm = (changes) => ({
  name: "billing",
  driver: "claude",
  model: "scripted",
  baseUrl: `${team.lab.model.url}/claude`,
  key: PROVIDER_KEY,
  access: "everyone",
  ...changes,
});

test("names, messages and answers stay text in every page, and fit a phone", async (context) => {
  const page = await openPage(context, team.url, { viewport: { width: 360, height: 700 } });
  const { url, token, gateway, operator } = team;
  const agent = await gateway.addAgent(HOSTILE, { args: ["--description", HOSTILE, "--instructions", HOSTILE] });
  const { run, answer } = await api(url, token, "ask", {
    agent: agent.id,
    message: `[[say ${HOSTILE}]]`,
    session: HOSTILE,
  });
  expect(answer).toBe(HOSTILE);
  await operator("/tokens", { name: HOSTILE });
  await operator("/operator/budgets", { subject: `agent:${agent.id}`, unit: "tokens", period: "day", amount: "50000" });
  const cli = {
    port: "50000",
    state: HOSTILE,
    code_challenge: "x".repeat(43),
    code_challenge_method: "S256",
    name: HOSTILE,
  };

  await page.goto("/");
  await signIn(page, "operator@example.com");
  for (const path of [
    ...["/", "/runs", `/runs/${run}`, "/usage", "/tokens", "/account", `/connect-cli?${new URLSearchParams(cli)}`],
    ...[
      "agents",
      `agents/${agent.id}`,
      "users",
      "budgets",
      "spend",
      "runs",
      `runs/${run}`,
      `budgets/${agent.id}-tokens-day`,
    ].map((path) => `/operator/${path}`),
    `/operator/users/${encodeURIComponent(HOSTILE)}`,
  ]) {
    await page.goto(path);
    expect(await page.innerText("main"), path).toContain("<script>alert(1)</script>");
    expect(await page.locator("#planted, script").count(), path).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(360);
  }
  // The server holds the embedded database, so it runs these for the command.
  expect(await gateway.operate(["run", "cancel", run])).toMatchObject({ agent: agent.slug, outcome: "completed" });
  expect((await gateway.spawn(["spend", "--csv"]).done).stdout).toContain(`,"${agent.slug.replaceAll('"', '""')}",1,`);
  await page.goto(`/operator/agents/${agent.id}`);
  for (const label of ["Name", "Instructions"]) expect(await page.getByLabel(label).inputValue()).toBe(HOSTILE);
  const { userCode } = await api(url, "", "device", { name: HOSTILE });
  for (const { text } of [
    await operator("/connect-cli/device", { code: userCode }),
    await visitor(url)("/sign-in", { email: HOSTILE }),
  ])
    expect([text.includes("&lt;script&gt;"), text.includes("<script>")]).toEqual([true, false]);
  expect(page.complaints).toEqual([]);
});

test("a user's own pages show their runs and tokens to nobody else, not even to an operator", async () => {
  const [owner, other] = [await member("owner@example.com"), await member("other@example.com")];
  const { run } = await api(team.url, owner.token, "ask", { agent: "docs", message: "a private matter" });
  const [revoke] = /\/tokens\/\w+\/revoke/.exec((await owner.visit("/tokens")).text);
  expect((await owner.visit(`/runs/${run}`)).text).toContain("a private matter");
  for (const visit of [other.visit, team.operator]) {
    expect((await visit("/runs")).text).not.toContain("a private matter");
    expect((await visit(revoke, {})).status).toBe(404);
  }
  expect((await other.visit(`/runs/${run}`)).status).toBe(404);
  expect((await team.operator(`/runs/${run}`)).location).toBe(`/operator/runs/${run}`);
  expect((await owner.visit("/tokens")).text).not.toContain(owner.token);
  expect((await api(team.url, owner.token, "me")).response.status).toBe(200);
});

test("the list of runs goes on to a second page, and leaves none out", async () => {
  const { visit, token } = await member("busy@example.com");
  const ask = () => api(team.url, token, "ask", { agent: "docs", message: "hi" }, { "errand-timeout-ms": "0" });
  const runs = (await Promise.all(Array.from({ length: 33 }, ask))).map(({ run }) => run);
  const first = await visit("/runs");
  const second = await visit(/\/runs\?before=\w+/.exec(first.text)[0]);
  expect((first.text + second.text).match(/(?<=href="\/runs\/)\w+/g).sort()).toEqual(runs.sort());
});

test("a member reaches no operator's page until made one, and nothing once disabled", async () => {
  const { visit, token, path } = await member("rising@example.com");
  expect((await visit("/")).text).not.toContain("/operator/");
  for (const page of [
    "/operator/spend.csv",
    "/operator/runs",
    "/operator/agents",
    "/operator/agents/docs",
    "/operator/users",
    path,
    "/operator/budgets",
  ]) {
    expect([(await visit(page)).status, (await visit(page, { role: "operator" })).status]).toEqual([403, 403]);
    expect((await visitor(team.url)(page)).location).toBe(`/sign-in?next=${encodeURIComponent(page)}`);
  }
  await team.operator(path, { role: "operator" });
  expect((await visit("/operator/users")).status).toBe(200);
  for (const change of [{ role: "member" }, { status: "disabled" }])
    expect((await visit(path, change)).status).toBe(403);

  await team.operator(path, { status: "disabled" });
  expect((await visit("/")).location).toBe("/sign-in");
  expect((await visit("/sign-in", { email: "rising@example.com", password: PASSWORD })).text).toContain("is disabled");
  expect(await api(team.url, token, "me")).toMatchObject({
    error: { code: "unauthenticated", message: "This account is disabled." },
  });
});

test("an agent is added, changed and removed, and a refused form keeps all but its key", async () => {
  const { operator, gateway } = team;
  const stored = async () => (await gateway.operate(["agent", "list"])).find(({ slug }) => slug === "billing");
  const refused = await operator("/operator/agents/new", agentForm({ instructions: "Be brief.", maxTokens: "0" }));
  expect(refused.status).toBe(400);
  expect(refused.text).toMatch(/The max tokens must be more than 0\..*value="billing".*Be brief\./s);
  expect(refused.text).not.toContain(PROVIDER_KEY);

  await operator(
    "/operator/agents/new",
    agentForm({ instructions: "One.\r\nTwo.", inputPrice: "3", outputPrice: "15" }),
  );
  expect(await stored()).toMatchObject({
    instructions: "One.\nTwo.",
    inputPrice: 3,
    maxTokens: 20_000,
    users: "everyone",
  });
  const path = await linkTo("billing", "/operator/agents");
  expect((await operator(path)).text).not.toContain(PROVIDER_KEY);
  expect((await operator(path, agentForm({ key: "", baseUrl: "http://127.0.0.1:1" }))).text).toContain(
    "needs the key again",
  );
  await operator(path, agentForm({ key: "", driver: "pi", access: "listed", users: "operator@example.com" }));
  expect(await stored()).toMatchObject({ api: "openai", inputPrice: null, users: ["operator@example.com"] });
  expect((await (await member("unlisted@example.com")).visit("/")).text).not.toContain("billing");
  await operator(`${path}/remove`, {});
  expect(await stored()).toBeUndefined();
});

test("a budget is set, shown to its user, changed and removed", async () => {
  const { visit, path } = await member("thrifty@example.com");
  const budget = { subject: `user:${path.split("/").at(-1)}`, unit: "usd", period: "day" };
  expect((await team.operator("/operator/budgets", { ...budget, amount: "" })).text).toContain(
    "The amount is missing.",
  );
  await team.operator("/operator/budgets", { ...budget, amount: "2.5" });
  expect((await visit("/usage")).text).toContain("Budget: $2.50");
  const page = await linkTo("thrifty@example.com", "/operator/budgets");
  await team.operator(page, { amount: "0" });
  expect((await visit("/usage")).text).toContain("$0.00 left");
  await team.operator(`${page}/remove`, {});
  expect((await visit("/usage")).text).not.toContain("Your budget");
});

test("changing a password needs the old one and signs other browsers out; signing out ends the session", async () => {
  const email = "careful@example.com";
  const [{ visit }, elsewhere] = [await member(email), await signedInVisitor(team.url, email)];
  const newPassword = "another password for tests";
  const refused = await visit("/account", { currentPassword: "not that one", newPassword });
  expect([refused.text.includes("current password is wrong"), refused.text.includes(newPassword)]).toEqual([
    true,
    false,
  ]);
  await visit("/account", { currentPassword: PASSWORD, newPassword });
  expect([(await visit("/")).status, (await elsewhere("/")).status]).toEqual([200, 303]);
  expect((await elsewhere("/sign-in", { email, password: PASSWORD })).status).toBe(403);

  const { headers } = await elsewhere("/sign-in", { email, password: newPassword });
  const copy = visitor(team.url, { cookie: headers.getSetCookie()[0].split(";")[0] });
  expect((await copy("/")).status).toBe(200);
  await elsewhere("/sign-out", {});
  expect((await copy("/")).status).toBe(303);
});

test("pages cannot be framed, cached or scripted, and an error is a page only for a browser", async () => {
  for (const path of ["/", "/nowhere"]) {
    const { headers } = await team.operator(path);
    expect(headers.get("content-security-policy")).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
    expect([headers.get("cache-control"), headers.get("content-type")]).toEqual([
      "no-store",
      "text/html; charset=UTF-8",
    ]);
  }
  expect(await api(team.url, "", "nowhere", {})).toMatchObject({ error: { code: "not_found" } });
  for (const [path, form] of [["/operator/users/%00"], ["/sign-in", { email: "\0" }]])
    expect((await team.operator(path, form)).status).toBe(400);
});
