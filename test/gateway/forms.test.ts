import { expect, test } from "vitest";
import { fill, openAs, send, sharedTeam, signIn, startLogin, switchAccount, visitor } from "../lab/browser.ts";
import { api, PASSWORD, PROVIDER_KEY, query } from "../lab/gateway.ts";

const NEW_PASSWORD = "another password for tests";
const NEW_KEY = "dummy-new-provider-key-0123456789";

const team = sharedTeam();

const open = (context, path, email = "operator@example.com") => openAs(context, team.url, email, path);
const addAgent = (name) => team.operate("agent add", name, { driver: "claude", model: "m", key: PROVIDER_KEY });
const agentNamed = async (slug) => (await team.operate("agent list")).find((agent) => agent.slug === slug);
const userNamed = async (email) => (await team.operate("user list")).find((user) => user.email === email);
const signsIn = async (email, password) => (await visitor(team.url)("/sign-in", { email, password })).status === 303;
const startDevice = () => api(team.url, "", "device", { name: "server" });
const inputOf = (page, label) => page.getByLabel(label, { exact: true }).inputValue();

/** Clicks twice. The first click's request goes all the way, and the browser never sees its reply. The second waits for `between`. */
async function doubleClick(page, button, fields = {}, between = undefined) {
  await fill(page, fields);
  const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
  const held = Promise.withResolvers();
  await page.route(({ pathname }) => !pathname.startsWith("/assets/"), held.resolve, { times: 1 });
  await page.getByRole("button", { name: button, exact: true }).evaluate((element) => element.click());
  const route = await held.promise;
  const request = route.request();
  const first = fetch(request.url(), {
    method: "POST",
    body: request.postData(),
    headers: { ...request.headers(), cookie },
  });
  // With no content, the browser stays on the page.
  await route.fulfill({ status: 204 });
  await between;
  const text = await send(page, button);
  expect((await first).status).toBe(200);
  return text;
}

test("a key or a password that was typed into a refused form is asked for again, and never dropped", async (context) => {
  const { id } = await addAgent("keyed");
  const storedKey = () => query(team.env, `select key from agent where id = '${id}'`)[0].key;
  const before = storedKey();
  const page = await open(context, `/operator/agents/${id}`);
  expect(await send(page, "Save", { "API key": NEW_KEY, "Input price": "3" })).toMatch(/Only one of.*Type it again/s);
  expect(await page.content()).not.toContain(NEW_KEY);
  expect(await page.locator("#key:invalid").count()).toBe(1);
  await page.locator("#key").evaluate((field) => field.removeAttribute("required"));
  expect(await send(page, "Save", { "Output price": "15" })).toContain("was not kept");
  expect(await send(page, "Save", { "API key": NEW_KEY })).toContain("Saved.");
  expect([storedKey() === before, (await agentNamed("keyed")).outputPrice]).toEqual([false, 15]);

  await page.goto("/operator/users");
  const refused = await send(page, "Add user", { Email: "operator@example.com", Password: NEW_PASSWORD });
  expect(refused).toMatch(/has an account already.*Type it again/s);
  await send(page, "Add user", { Email: "retyped@example.com", Password: NEW_PASSWORD });
  expect(await signsIn("retyped@example.com", NEW_PASSWORD)).toBe(true);
});

test("a stale form is refused, and comes back with both people's changes", async (context) => {
  const { id, email } = await team.addMember("stale@example.com");
  const page = await open(context, `/operator/users/${id}`);
  await team.operate("user set", email, { disabled: true });
  expect(await send(page, "Save", { Name: "Renamed" })).toContain("nothing was saved");
  expect(await userNamed(email)).toMatchObject({ name: email, disabled: true });
  expect(await send(page, "Save")).toContain("Saved.");
  expect(await userNamed(email)).toMatchObject({ name: "Renamed", disabled: true });

  await page.goto(`/operator/agents/${(await addAgent("closing")).id}`);
  await team.operate("agent set", "closing", { users: [email] });
  expect(await send(page, "Save", { Description: "Mine" })).toContain("nothing was saved");
  expect(await send(page, "Save")).toContain("Saved.");
  expect(await agentNamed("closing")).toMatchObject({ description: "Mine", users: [email] });
});

test("an agent's limits follow what it does until they are chosen, and its form changes nothing else", async (context) => {
  const { id } = await addAgent("coder");
  const page = await open(context, `/operator/agents/${id}`);
  const save = async (fields, meanwhile) => {
    await page.goto(`/operator/agents/${id}`);
    if (meanwhile) await team.operate("agent set", id, meanwhile);
    return send(page, "Save", fields);
  };
  await team.operate("agent set", id, { instructions: "From\r\nWindows" });
  const coding = { "What it does": "true", "Allowed hosts": "a.example.com\nb.example.com" };
  expect(await save(coding, { instructions: "Theirs", timeoutSeconds: 60 })).toContain("nothing was saved");
  expect(await send(page, "Save")).toMatch(/Saved\..*coder codes/s);
  const coder = await agentNamed("coder");
  expect(coder).toMatchObject({ codes: true, maxTokens: 2_000_000, timeoutSeconds: 60, instructions: "Theirs" });
  expect(coder.hosts).toEqual(["a.example.com", "b.example.com"]);
  expect([await save(), await agentNamed("coder")]).toEqual([expect.stringContaining("Saved."), coder]);
  await page.goto("/");
  expect(await page.innerText("main")).toMatch(/It codes[^"]*errand run -a gateway:coder "/);

  await save({ "What it does": "false", Timeout: "" });
  expect(await agentNamed("coder")).toMatchObject({ codes: false, maxTokens: 20_000, timeoutSeconds: 300 });
});

test("a double click or a reload has one effect, and shows the page of success", async (context) => {
  const page = await open(context, "/tokens");
  const tokens = () => team.operate("token list", "operator@example.com");
  const [token] = /errand_[\w-]{43}/.exec(await doubleClick(page, "Create token", { Name: "once" }));
  await page.reload();
  expect([await page.innerText(".secret"), (await tokens()).length]).toEqual([token, 1]);
  expect((await api(team.url, token, "me")).response.status).toBe(200);
  expect(JSON.stringify(query(team.env, "select * from note"))).not.toContain(token);
  query(team.env, `update note set "createdAt" = now() - interval '1 hour' returning hash`);
  await page.reload();
  expect([await page.innerText("h1"), (await tokens()).length]).toEqual(["Done already", 1]);
  await page.context().clearCookies();
  await page.reload();
  expect(await signIn(page, "operator@example.com")).not.toContain("nothing was done");
  expect(await doubleClick(page, "Revoke once")).toContain("The token is revoked.");

  await page.goto("/operator/users");
  expect(await doubleClick(page, "Add user", { Email: "twice@example.com", Password: PASSWORD })).toContain("Added.");
  await page.goto(`/operator/agents/${(await addAgent("doomed")).id}`);
  await page.getByText("Remove this agent").click();
  expect(await doubleClick(page, "Remove for good")).toContain("Removed.");

  const member = await open(context, "/account", "twice@example.com");
  expect(await member.innerText("main")).not.toContain("browsers are signed out");
  const passwords = { "Current password": PASSWORD, "New password": NEW_PASSWORD };
  expect(await doubleClick(member, "Change password", passwords)).toContain("your other browsers are signed out");
  expect(await signsIn("twice@example.com", NEW_PASSWORD)).toBe(true);
});

test("approving a terminal twice gives it one token, and denying it twice says so", async (context) => {
  const { email } = await team.addMember("approver@example.com");
  const [login, device] = await Promise.all([startLogin(team), startDevice()]);
  const page = await open(context, login.address, email);
  expect(await doubleClick(page, "Approve", {}, login.done)).toContain("Terminal approved");
  expect((await login.done).code).toBe(0);
  const denied = await startLogin(team);
  await page.goto(denied.address);
  expect(await doubleClick(page, "Deny", {}, denied.done)).toContain("Terminal denied");

  await page.goto("/connect-cli");
  await send(page, "Continue", { Code: device.userCode });
  expect(await doubleClick(page, "Approve")).toContain("Terminal approved");
  await api(team.url, "", "token", { deviceCode: device.deviceCode });
  await page.reload();
  expect(await page.innerText("h1")).toBe("Terminal approved");
  expect(await team.operate("token list", email)).toHaveLength(3);
});

test("an approval is refused if the browser has switched to another account", async (context) => {
  const [{ email }, { userCode, deviceCode }] = await Promise.all([team.addMember("shown@example.com"), startDevice()]);
  const page = await open(context, "/connect-cli", email);
  expect(await send(page, "Continue", { Code: userCode })).toContain(email);
  await switchAccount(page, team.url, "operator@example.com");
  expect(await send(page, "Approve")).toContain("now signed in as operator@example.com");
  expect((await api(team.url, "", "token", { deviceCode })).response.status).toBe(202);
});

test("when a session ends on a form or on an approval, signing in leads back to it", async (context) => {
  const page = await open(context, "/operator/agents/new");
  const signInAgain = async (button, fields) => {
    await page.context().clearCookies();
    expect(await send(page, button, fields)).toContain("Sign in");
    return signIn(page, "operator@example.com");
  };
  const typed = { Name: "Drafted", Instructions: "One.\nTwo.", Driver: "pi", Model: "m", "What it does": "true" };
  expect(await signInAgain("Add agent", { ...typed, "API key": NEW_KEY })).toContain("nothing was done");
  for (const [label, value] of Object.entries(typed)) expect(await inputOf(page, label)).toBe(value);
  expect(await page.locator("#key:invalid").count()).toBe(1);
  const { email } = await team.addMember("curious@example.com");
  await team.operate("user set", email, { role: "operator" });
  expect(await inputOf(await open(context, page.url(), email), "Name")).toBe("");
  await team.operate("user set", email, { role: "member" });
  expect(await send(page, "Add agent", { "API key": NEW_KEY })).toContain("Added.");
  await page.goBack();
  expect(await page.innerText("main")).not.toContain("nothing was done");

  const { userCode, deviceCode } = await startDevice();
  await page.goto("/connect-cli");
  await send(page, "Continue", { Code: userCode });
  expect(await signInAgain("Approve")).toContain("Approve this terminal?");
  expect(await send(page, "Approve")).toContain("Terminal approved");
  expect(await api(team.url, "", "token", { deviceCode })).toHaveProperty("token");
});

test("a budget is replaced or removed only once that is confirmed", async (context) => {
  const { email } = await team.addMember("limited@example.com");
  const amounts = async () => (await team.operate("budget list")).map(({ amount }) => amount);
  const page = await open(context, "/operator/budgets");
  const set = (Amount) => send(page, "Set budget", { For: { label: email }, Amount });
  expect(await set("50000")).toContain("Saved.");
  expect(await set("5")).toMatch(/has 50,000 tokens a month.*It will be 5 tokens/s);
  expect(await amounts()).toEqual([50_000]);
  await team.operate("budget set", "", { user: email, unit: "tokens", period: "month", amount: 70_000 });
  expect(await send(page, "Replace budget")).toContain("has 70,000 tokens a month");
  await send(page, "Replace budget");
  expect(await send(page, /^Remove this budget/)).toContain("Remove this budget?");
  expect(await amounts()).toEqual([5]);
  expect(await doubleClick(page, "Remove budget")).toContain("Removed.");
  expect(await amounts()).toEqual([]);
});

test("a renamed agent keeps its slug, and the last operator stays one", async (context) => {
  const page = await open(context, `/operator/agents/${(await addAgent("Legal")).id}`);
  await send(page, "Save", { Name: "Contracts Desk" });
  await page.goto("/");
  expect(await page.innerText("main")).toMatch(/Contracts Desk[^"]*errand ask gateway:legal "/);
  for (const name of ["legal", "contracts desk"]) await expect(addAgent(name)).rejects.toThrow("already");
  expect(await team.operate("agent set", "Contracts Desk", { slug: "Desk" })).toMatchObject({ slug: "desk" });

  await page.goto("/operator/users/operator@example.com");
  expect(await page.getByLabel("Role").count()).toBe(0);
  for (const change of [{ role: "member" }, { disabled: true }])
    await expect(team.operate("user set", "operator@example.com", change)).rejects.toThrow("is the last operator");
});
