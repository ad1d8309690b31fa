import { join } from "node:path";
import { expect, test } from "vitest";
import { api, freePort, gatewayIn, POSTGRES, query, startPostgres } from "../lab/gateway.ts";
import { eventually, needsGateway, needsPostgres, newLab } from "../lab/testing.ts";

const range = (length) => Array.from({ length }, (_, index) => index);
/** For each of 20 users. Every ask starts a real agent, so more of them soon cost minutes. */
const TURNS = Number(process.env.CLUSTER_TURNS ?? 2);
const ASKS = 20 * TURNS;

const started = (worker) => worker.log().flatMap(({ msg, run }) => (msg === "run started" ? run : []));

/** Two servers and three workers on one PostgreSQL, all started at once on an empty database. */
async function cluster(context, users) {
  needsGateway(context);
  needsPostgres(context);
  const lab = await newLab({ agents: ["claude"] });
  const env = await startPostgres(lab);
  const gateway = gatewayIn(lab, env);
  const ports = [await freePort(), await freePort()];
  const serve = (index) => gateway.serve(["--port", `${ports[index]}`]);
  const [servers, workers] = await Promise.all([
    Promise.all([0, 1].map(serve)),
    Promise.all(range(3).map((n) => gateway.worker(["--concurrency", "2", "--data", join(lab.dir, `worker${n}`)]))),
  ]);
  return { lab, env, gateway, serve, servers, workers, tokens: await addUsers(env, users) };
}

/** Returns their tokens. In this process, since starting the operator's command twice for each would take a minute. */
async function addUsers(env, count) {
  const { dispatch } = await import("../../gateway/src/cli/dispatch.ts");
  const operate = (operation, subject, input) =>
    dispatch({ database: env.ERRAND_GATEWAY_DATABASE }, env.ERRAND_GATEWAY_SECRET, { operation, subject, input });
  const tokens = [];
  for (const email of range(count).map((n) => `user${n}@example.com`)) {
    await operate("user add", email, {});
    tokens.push((await operate("token create", email, { name: "test" })).token);
  }
  return tokens;
}

test(`${ASKS} asks from 20 users are each run once, through a killed worker and a restarted server`, {
  timeout: 600_000,
}, async (context) => {
  const { lab, env, gateway, serve, servers, workers, tokens } = await cluster(context, 20);
  await gateway.addAgent("docs", { args: ["--input-price", "3", "--output-price", "15"] });
  const receipts = [];
  const asking = tokens.map(async (ERRAND_TOKEN, user) => {
    const as = { env: { ERRAND_TOKEN, ERRAND_BASE: servers[user % 2].url, ERRAND_HOME: join(lab.dir, `user${user}`) } };
    for (let turn = 0; turn < TURNS; ) {
      const receipt = await lab.json(["ask", "docs", "--session", "mine", `question ${user}/${turn};`], as);
      // An ask that never reached its server, which was down, is asked again as a person would.
      if (receipt.error?.code === "unreachable") continue;
      receipts.push({ ...receipt, user, turn: turn++ });
    }
  });
  const progress = (count) => expect.poll(() => receipts.length, { timeout: 300_000 }).toBeGreaterThan(count);

  await progress(ASKS / 5);
  const before = started(workers[0]).length;
  await expect.poll(() => started(workers[0]).length, { timeout: 60_000, interval: 5 }).toBeGreaterThan(before);
  await workers[0].stop("SIGKILL");
  const killedAt = Date.now();
  await progress(ASKS / 2);
  await servers[0].stop("SIGKILL");
  await serve(0);
  await Promise.all(asking);

  const lost = receipts.filter(({ outcome }) => outcome === "lost");
  expect(receipts.filter(({ outcome }) => outcome !== "lost" && outcome !== "completed")).toEqual([]);
  expect([receipts.length, lost.length > 0, lost.length <= 2]).toEqual([ASKS, true, true]);
  for (const { endedAt } of lost) expect(Date.parse(endedAt) - killedAt).toBeLessThan(30_000);

  const runs = workers.flatMap(started);
  expect(new Set(runs).size).toBe(runs.length);
  const prompts = lab.model.requests.map(({ said }) =>
    [...said.join("").matchAll(/question (\d+)\/(\d+);/g)].map(([, user, turn]) => [+user, +turn]),
  );
  expect(new Set(prompts.map((turns) => `${turns.at(-1)}`)).size).toBe(prompts.length);
  // Whichever worker had it, each turn came with its own user's completed turns, and nobody else's.
  for (const { user, turn } of receipts.filter(({ outcome }) => outcome === "completed")) {
    const earlier = receipts.filter((each) => each.user === user && each.turn <= turn && each.outcome === "completed");
    expect(prompts).toContainEqual(earlier.map((each) => [user, each.turn]));
  }

  const byRun = (a, b) => (a.run < b.run ? -1 : 1);
  expect(query(env, "select id from run where state <> 'ended'")).toEqual([]);
  expect(query(env, 'select "runId" as run, tokens, usd, settled from ledger').sort(byRun)).toEqual(
    receipts.map(({ gateway: { run, charged } }) => ({ run, ...charged, settled: true })).sort(byRun),
  );
  for (const { usage, gateway } of receipts.filter((each) => !lost.includes(each)))
    expect(gateway.charged).toEqual({ tokens: usage.input + usage.cached + usage.output, usd: usage.costUsd });
  await eventually(() => lab.processes().filter(({ command }) => /claude|keeper/.test(command))).toEqual([]);
});

test("an answer that arrives while the database is down is stored once it is back", async (context) => {
  needsGateway(context);
  needsPostgres(context);
  const lab = await newLab({ agents: ["claude"] });
  const gateway = gatewayIn(lab, await startPostgres(lab));
  const { url } = await gateway.serve(["--concurrency", "1"]);
  const ERRAND_TOKEN = await gateway.addUser("one@example.com");
  await gateway.addAgent("docs");
  const outage = Promise.withResolvers();
  lab.model.held = outage.promise;
  const asking = lab.json(["ask", "docs", "[[say paid for]]"], { env: { ERRAND_BASE: url, ERRAND_TOKEN } });
  await eventually(() => lab.model.requests.length).toBe(1);
  await lab.spawn(join(POSTGRES, "pg_ctl"), ["stop", "-m", "fast", "-D", join(lab.dir, "postgres")]).done;
  outage.resolve();
  await eventually(() => lab.processes().filter(({ command }) => /claude/.test(command))).toEqual([]);
  await lab.spawn(join(POSTGRES, "pg_ctl"), ["restart", "-l", join(lab.dir, "log"), "-D", join(lab.dir, "postgres")])
    .done;

  expect(await asking).toMatchObject({
    outcome: "completed",
    answer: "paid for",
    gateway: { charged: { tokens: 160 } },
  });
});

test("50 asks that race for the last of a budget overspend it by at most one model call", async (context) => {
  const { env, gateway, servers, tokens } = await cluster(context, 5);
  await gateway.addAgent("docs", { args: ["--max-tokens", "2000"] });
  const ask = (n) => api(servers[n % 2].url, tokens[n % 5], "ask", { agent: "docs", message: "hi" });
  const oneCall = (await ask(0)).gateway.charged.tokens;
  const amount = 6000 + oneCall;
  await gateway.operate(["budget", "set", "--agent", "docs", "--tokens", `${amount}`, "--per", "month"]);
  const replies = await Promise.all(range(50).map(ask));

  expect(new Set(replies.map(({ response }) => response.status))).toEqual(new Set([200, 402]));
  expect(query(env, "select sum(tokens)::int from ledger")[0].sum).toBeLessThanOrEqual(amount + oneCall);
  // Without the lock, more runs than the budget has room for would have held a reservation at once.
  const overlapping = `select count(*)::int from run a join run b on b."createdAt" <= a."createdAt"
    and (b.receipt->>'endedAt')::timestamptz > a."createdAt" group by a.id`;
  expect(Math.max(...query(env, overlapping).map(({ count }) => count))).toBe(3);
});
