import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { openAs, send, sharedTeam, signedInVisitor, signIn, visitor } from "../lab/browser.ts";
import { api, begin, gatewayIn, PASSWORD, POSTGRES, PROVIDER_KEY, query } from "../lab/gateway.ts";
import { eventually } from "../lab/testing.ts";

const MONTH = new Date().toISOString().slice(0, 7);

/** With one run at a time, so that a second is queued. */
const team = sharedTeam(["--concurrency", "1", "--asks-per-minute", "4"]);

const open = (context, path) => openAs(context, team.url, "operator@example.com", path);
const ask = ({ token }, agent, message, more = {}, headers = {}) =>
  api(team.url, token, "ask", { agent, message, ...more }, headers);
const addAgent = (name, more = {}) =>
  team.operate("agent add", name, {
    driver: "claude",
    model: "scripted",
    baseUrl: `${team.lab.model.url}/claude`,
    key: PROVIDER_KEY,
    ...more,
  });
const setBudget = (user, amount, unit = "tokens") =>
  team.operate("budget set", "", { user, amount, unit, period: "month" });

async function follow(page, link) {
  await Promise.all([page.waitForEvent("load"), page.getByRole("link", { name: link }).first().click()]);
  return page.innerText("main");
}

test("an operator finds one member's spend and the cause of their failed ask, but never what was said", async (context) => {
  const [member, other] = [await team.addMember("member@example.com"), await team.addMember("other@example.com")];
  await addAgent("docs", { inputPrice: 10, outputPrice: 100 });
  await addAgent('=sum(1,"2")');
  const paid = await ask(member, "docs", "[[say a private answer]]", { session: "private-session" });
  const failed = await ask(member, "docs", "a private matter [[http 401]]", { session: "private-session" });
  const earlier = await ask(other, '=sum(1,"2")', "hi");
  query(team.env, `update ledger set at = '2025-01-31T23:59Z' where "runId" = '${earlier.run}' returning at`);
  await team.operate("agent rm", '=sum(1,"2")');
  const { tokens, usd } = paid.gateway.charged;

  const page = await open(context, "/operator/spend");
  expect(await page.locator(".bars .meter").count()).toBe(6);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download CSV").click()]);
  const csv = [
    "month,user,agent,runs,tokens,usd",
    `"${MONTH}","member@example.com","docs",2,${tokens},${usd}`,
    `"2025-01","other@example.com","'=sum(1,""2"")",1,${earlier.gateway.charged.tokens},`,
    "",
  ].join("\r\n");
  expect(readFileSync(await download.path(), "utf8")).toBe(`\uFEFF${csv}`);
  expect(await send(page, "Show", { Person: member.email })).toContain(
    `${tokens} tokens · $${usd.toFixed(4)} in 2 runs`,
  );
  expect(await page.innerText("tbody")).not.toContain(other.email);

  await page.locator("tbody a").click();
  await page.waitForURL(/operator\/runs/);
  expect(await send(page, "Show", { Outcome: "failed" })).toContain("The provider answered 401");
  const linesOf = (cell) => {
    const range = document.createRange();
    range.selectNodeContents(cell);
    return range.getClientRects().length;
  };
  await page.setViewportSize({ width: 1100, height: 700 });
  expect(await page.locator("td[data-label=Person]").evaluate(linesOf)).toBe(1);
  expect(await follow(page, failed.run)).toMatch(/refused the gateway's key\. The provider answered 401.*member@/s);
  expect(failed.error.message).not.toContain("401");
  expect(team.server.log()).toContainEqual(expect.objectContaining({ run: failed.run, outcome: "failed" }));

  const [spend, january, runs] = await Promise.all([
    team.gateway.spawn(["spend", "--csv"]).done,
    team.gateway.operate(["spend", "--month", "2025-01", "--by", "user"]),
    team.gateway.operate(["run", "list", "--user", member.email]),
  ]);
  expect(spend.stdout).toBe(csv);
  expect(january).toEqual([{ user: other.email, runs: 1, tokens: earlier.gateway.charged.tokens, usd: null }]);
  expect(runs).toMatchObject([
    { id: failed.run, agent: "docs", outcome: "failed", cause: expect.stringContaining("answered 401") },
    { id: paid.run, outcome: "completed", cause: null, tokens },
  ]);
  const pages = ["", `/${paid.run}`, `/${failed.run}`].map((path) => team.operator(`/operator/runs${path}`));
  expect(JSON.stringify([runs, await Promise.all(pages)])).not.toContain("private");
  query(team.env, `update run set codes = true where id = '${paid.run}' returning id`);
  expect((await team.operator(`/operator/runs/${paid.run}`)).text).toContain("Coding run");
  await page.context().clearCookies();
  await page.goto(`/runs/${paid.run}`);
  expect(await signIn(page, member.email)).toMatch(new RegExp(`private answer.*errand diff ${paid.run}`, "s"));
  await expect(team.operate("spend", "", { month: "January" })).rejects.toThrow("like 2026-03");
  await expect(team.operate("run list", "", { agent: "dcos" })).rejects.toThrow("There is no agent");
});

test("a budget that refuses every ask says so, and its refusals are runs that cost and count for nothing", async () => {
  const member = await team.addMember("refused@example.com");
  const visit = await signedInVisitor(team.url, member.email);
  await addAgent("plain", { users: [member.email] });
  await setBudget(member.email, 19_999);
  for (const { text } of [await visit("/"), await visit("/usage"), await team.operator("/operator/budgets")]) {
    expect(text).toMatch(/19,999 tokens left, and one run reserves 20,000.*refuses every ask of [^.]*plain/);
    expect(text).not.toMatch(/(meter|badge) good/);
  }
  expect((await api(team.url, member.token, "me")).budgets[0].refuses).toContain("plain");

  const again = () => ask(member, "plain", "the same question", { session: "s" }, { "idempotency-key": "k" });
  for (let n = 0; n < 6; n++) expect((await again()).response.status).toBe(402);
  const refusal = { outcome: "quota", tokens: 0, cause: expect.stringMatching(/^refused@example.com's budget/) };
  expect(await team.operate("run list", "", { user: member.email })).toMatchObject(Array(4).fill(refusal));
  expect(await team.operate("spend", "", { user: member.email })).toEqual([]);

  await setBudget(member.email, 100_000);
  const { outcome, gateway } = await again();
  expect(outcome).toBe("completed");
  expect(JSON.stringify(team.lab.model.requests.at(-1).body).match(/the same question/g)).toHaveLength(1);
  const { text } = await team.operator("/operator/budgets");
  expect([text.includes(`${gateway.charged.tokens} tokens used`), text.includes("refuses")]).toEqual([true, false]);
  await setBudget(member.email, 5, "usd");
  expect((await visit("/usage")).text).toContain("is in dollars, and plain has no prices");
  for (const name of ["unpriced a", "unpriced b", "unpriced c"]) await addAgent(name, { users: [member.email] });
  const crowded = (await team.operator("/operator/budgets")).text;
  expect([crowded.match(/It refuses every ask/g).length, crowded.includes("more refusals")]).toEqual([3, true]);
});

test("an operator cancels anyone's run, queued or running, and a revoked token's stream ends", async (context) => {
  const { id, email, token } = await team.addMember("busy@example.com");
  await addAgent("slow");
  const hang = { agent: "slow", message: "[[hang]]" };
  const running = await begin(team.url, token, hang);
  await eventually(async () => (await team.operate("run show", running)).outcome).toBe("running");
  const queued = await begin(team.url, token, hang);
  const visit = await signedInVisitor(team.url, email);
  expect((await visit("/runs")).text).toMatch(/>queued<.*>running</s);

  const page = await open(context, `/runs/${queued}`);
  expect(await page.innerText(".badge")).toBe("queued");
  expect(await send(page, "Cancel run")).toContain("An operator of the gateway cancelled the run.");
  expect(await api(team.url, token, `runs/${queued}`)).toMatchObject({ gateway: { charged: { tokens: 0 } } });

  const headers = { authorization: `Bearer ${token}`, accept: "text/event-stream" };
  const stream = await fetch(`${team.url}/api/cli/runs/${running}`, { headers });
  await page.goto(`/operator/users/${id}`);
  expect(await send(page, "Revoke laptop")).toContain("They have no tokens.");
  expect(await stream.text()).not.toContain("event: receipt");

  expect(await team.gateway.operate(["run", "cancel", running])).toMatchObject({ outcome: "cancelled" });
  expect((await visit(`/runs/${running}`)).text).toContain("An operator of the gateway cancelled");
});

test("a lockout is cleared by its button, its command or a new password, and all tokens are revoked at once", async (context) => {
  const { id, email, token } = await team.addMember("locked@example.com");
  const attempt = async (password) =>
    (await visitor(team.url, { "x-forwarded-for": "203.0.113.7" })("/sign-in", { email, password })).status;
  const page = await open(context, "/operator/users");
  for (const clear of [
    () => send(page, "Clear the lockout"),
    () => send(page, "Save", { "New password": PASSWORD }),
    () => team.gateway.operate(["user", "unlock", email]),
  ]) {
    // Too long to be hashed, which is what takes the time.
    await Promise.all(Array.from({ length: 10 }, () => attempt("x".repeat(200))));
    expect(await attempt(PASSWORD)).toBe(429);
    expect(await team.operate("user list")).toContainEqual(expect.objectContaining({ email, lockedOut: true }));
    await page.goto(`/operator/users/${id}`);
    await clear();
    expect(await attempt(PASSWORD)).toBe(303);
  }

  await team.operate("token create", email, { name: "script" });
  await page.reload();
  await send(page, "Revoke all");
  expect(await send(page, "Revoke all")).toContain("They have no tokens.");
  expect((await api(team.url, token, "me")).response.status).toBe(401);
  await team.operate("token create", email, { name: "new" });
  expect(await team.operate("token revoke-all", email)).toMatchObject([{ name: "new" }]);
});

test("long names leave every button in view, and a page's errors name no command", async (context) => {
  const long = "w".repeat(64);
  const { id, email } = await team.addMember(`${long}@${long.slice(1)}.example.com`);
  await team.operate("token create", email, { name: long });
  await addAgent(long, { model: long });
  await setBudget(email, 10);
  const page = await open(context, "/");
  for (const width of [360, 900]) {
    await page.setViewportSize({ width, height: 700 });
    for (const path of ["budgets", "runs", "spend", "agents", `users/${id}`]) {
      await page.goto(`/operator/${path}`);
      const edges = await page
        .locator("main :is(button, .button, td)")
        .evaluateAll((all) => all.map((element) => element.getBoundingClientRect().right));
      expect(Math.max(...edges), path).toBeLessThanOrEqual(width);
    }
  }

  const agent = { name: "x", driver: "claude", model: "m", key: PROVIDER_KEY, access: "listed" };
  for (const [path, form] of [
    ["/operator/users/nobody"],
    ["/runs/nothing"],
    ["/tokens/nothing/revoke", {}],
    ["/operator/agents/new", { ...agent, api: "openai" }],
    ["/operator/agents/new", { ...agent, users: "nobody@example.com" }],
  ]) {
    const { status, text } = await team.operator(path, form);
    expect([status >= 400, /errand-gateway|--api|its id/.test(text)], path).toEqual([true, false]);
  }
});

test("an earlier release's run is listed, though its agent is gone and its answer holds a NUL", async () => {
  const database = team.env.ERRAND_GATEWAY_DATABASE.replace(/\w+$/, "earlier");
  const psql = (url, input) => execFileSync(join(POSTGRES, "psql"), ["-q", "-v", "ON_ERROR_STOP=1", url], { input });
  psql(team.env.ERRAND_GATEWAY_DATABASE, "create database earlier");
  psql(database, gunzipSync(readFileSync(join(import.meta.dirname, "../compatibility/0.2.0/postgres.sql.gz"))));
  psql(
    database,
    String.raw`delete from agent; update run set receipt = replace(receipt::text, 'stored', '\u0000')::json`,
  );

  const earlier = gatewayIn(team.lab, { ...team.env, ERRAND_GATEWAY_DATABASE: database });
  expect(await earlier.operate(["run", "list", "--agent", "legal", "--outcome", "completed"])).toMatchObject([
    { user: "one@example.com", agent: "legal", tokens: 160 },
  ]);
});
