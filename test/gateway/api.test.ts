import { join } from "node:path";
import { expect, test } from "vitest";
import { api, begin, gatewayIn, PASSWORD, PROVIDER_KEY } from "../lab/gateway.ts";
import { eventually, needsGateway, newLab, postgresGateway } from "../lab/testing.ts";

test("one user cannot read, continue or cancel another's run, or ask an agent that is not theirs", async (context) => {
  const lab = await newLab({ agents: ["claude"] });
  const gateway = await postgresGateway(context, lab);
  const { url } = await gateway.serve(["--concurrency", "4"]);
  const [one, two] = [await gateway.addUser("one@example.com"), await gateway.addUser("two@example.com", "--operator")];
  await gateway.addAgent("docs");
  await gateway.addAgent("legal", { args: ["--user", "one@example.com"] });
  const key = { "idempotency-key": "the same" };
  const told = await api(url, one, "ask", { agent: "docs", message: "a private matter\0", session: "s" }, key);
  const running = await begin(url, one, { agent: "docs", message: "[[hang]]", session: "s" });

  expect(told).toMatchObject({ outcome: "completed", command: [], log: null });
  expect(JSON.stringify(told)).not.toContain(lab.dir);
  for (const [path, body] of [
    [`runs/${told.run}`],
    [`runs/${running}`],
    [`runs/${running}/cancel`, {}],
    ["ask", { agent: "legal", message: "hi" }],
  ]) {
    for (const accept of ["application/json", "text/event-stream"])
      expect((await api(url, two, path, body, { accept })).response.status).toBe(404);
  }
  expect((await api(url, two, "me")).agents.map(({ slug }) => slug)).toEqual(["docs"]);
  expect((await api(url, two, "ask", { agent: "docs", message: "and me?", session: "s" }, key)).run).not.toBe(told.run);
  expect(JSON.stringify(lab.model.requests.findLast(({ said }) => said.join("").includes("and me?")))).not.toContain(
    "private matter",
  );

  expect((await api(url, one, `runs/${running}`)).outcome).toBe("running");
  expect((await api(url, one, "ask", { agent: "docs", message: "more", session: "s" })).response.status).toBe(409);
  await gateway.operate(["user", "set", "one@example.com", "--disable"]);
  expect((await api(url, one, "me")).response.status).toBe(401);
});

test("wrong asks, rates, sizes and budgets get their statuses, and a dollar budget is reserved and settled", async (context) => {
  needsGateway(context);
  const lab = await newLab({ agents: ["claude"] });
  const gateway = gatewayIn(lab);
  const { url } = await gateway.serve(["--asks-per-minute", "3", "--largest-ask", "2000"]);
  const token = await gateway.addUser("one@example.com");
  await gateway.addAgent("unpriced");
  await gateway.addAgent("docs", { args: ["--max-tokens", "10000", "--input-price", "10", "--output-price", "100"] });
  await gateway.operate(["budget", "set", "--user", "one@example.com", "--usd", "1.5", "--per", "day"]);
  const hi = { agent: "docs", message: "hi" };
  const status = async (body, as = token) => (await api(url, as, "ask", body)).response.status;

  expect(
    await Promise.all([
      status(hi, "wrong"),
      status({ ...hi, model: "x" }),
      status({ ...hi, message: " " }),
      status({ ...hi, message: "x".repeat(2000) }),
      status({ ...hi, agent: "unpriced" }),
    ]),
  ).toEqual([401, 400, 400, 413, 402]);
  const holding = await begin(url, token, { ...hi, message: "[[hang]]" });
  expect(await gateway.operate(["budget", "list"])).toMatchObject([{ reserved: 1, spent: 0, left: 0.5 }]);
  expect(await status(hi)).toBe(402);
  await api(url, token, `runs/${holding}/cancel`, {});
  await eventually(async () => (await api(url, token, `runs/${holding}`)).outcome).toBe("cancelled");

  const {
    usage,
    gateway: { charged },
  } = await api(url, token, "ask", hi);
  expect(charged.tokens).toBe(usage.input + usage.cached + usage.output);
  expect(charged.usd).toBeCloseTo(((usage.input + usage.cached) * 10 + usage.output * 100) / 1e6, 9);
  expect(await status(hi)).toBe(200);
  const { response } = await api(url, token, "ask", hi);
  expect([response.status, Number(response.headers.get("retry-after")) > 0]).toEqual([429, true]);
});

test("a queued run gets no more than was reserved, and nothing once its user is disabled", async (context) => {
  const lab = await newLab({ agents: ["claude"] });
  const gateway = await postgresGateway(context, lab);
  const idle = await gateway.serve(["--concurrency", "0", "--runs-per-user", "1"]);
  const tokens = [await gateway.addUser("one@example.com"), await gateway.addUser("two@example.com")];
  await gateway.addAgent("docs", { args: ["--max-tokens", "3000"] });
  const hi = { agent: "docs", message: "hi" };
  const [kept, stopped] = [await begin(idle.url, tokens[0], hi), await begin(idle.url, tokens[1], hi)];
  expect((await api(idle.url, tokens[0], "ask", hi)).response.status).toBe(429);
  await gateway.operate(["agent", "set", "docs", "--max-tokens", "20000"]);
  await gateway.operate(["user", "set", "two@example.com", "--disable"]);
  await expect(gateway.operate(["agent", "set", "docs", "--base-url", "none"])).rejects.toThrow("needs the key again");
  await idle.stop();

  const server = await gateway.serve(["--concurrency", "4"]);
  const outcomes = () =>
    Object.fromEntries(server.log().flatMap(({ msg, run, outcome }) => (msg === "run ended" ? [[run, outcome]] : [])));
  await eventually(outcomes).toEqual({ [kept]: "completed", [stopped]: "not_run" });
  expect(lab.model.requests.map(({ body }) => body.max_tokens < 3000)).toEqual([true]);
});

test("the embedded gateway says how to begin, keeps no secret in the clear, and stops gracefully", async (context) => {
  needsGateway(context);
  const lab = await newLab({ agents: ["claude"] });
  const data = join(lab.dir, "my data");
  const gateway = gatewayIn(lab, { ERRAND_GATEWAY_DATA: data });
  const server = await gateway.serve();
  await eventually(() => server.output.stderr).toContain(
    `errand-gateway user add YOUR@ADDRESS --operator --data '${data}'`,
  );
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(await (await fetch(`${server.url}/healthz`)).json()).toEqual({ ok: true });
  expect(await gateway.spawn(["serve", "--port", "0"]).done).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Another errand-gateway"),
  });
  const token = await gateway.addUser("one@example.com");
  await gateway.addAgent("docs");

  const asking = api(server.url, token, "ask", { agent: "docs", message: "[[say in time]]" });
  await eventually(() => server.log().some(({ msg }) => msg === "run started")).toBe(true);
  expect((await server.stop()).code).toBe(0);
  expect(await asking).toMatchObject({ outcome: "completed", answer: "in time" });
  expect(lab.sh(`grep -rlaF -e ${token} -e ${PROVIDER_KEY} -e '${PASSWORD}' '${data}' || true`)).toBe("");
  expect(lab.sh(`grep -rlaF one@example.com '${data}'`)).not.toBe("");

  const [{ id }] = await gateway.operate(["token", "list"]);
  const env = { ERRAND_GATEWAY_SECRET: "another secret, and a long one too" };
  expect(await gateway.spawn(["token", "revoke", id], { env }).done).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not the one"),
  });
  const killed = await gateway.serve();
  await gateway.operate(["token", "revoke", id]);
  await killed.stop("SIGKILL");
  expect((await api((await gateway.serve()).url, token, "me")).response.status).toBe(401);
});
