// Coding runs, from a member's terminal through a real worker and real agents, and back.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, inject, test } from "vitest";
import { api, hasGateway, POSTGRES, PROVIDER_KEY, query } from "../lab/gateway.ts";
import { openLab } from "../lab/lab.ts";
import { startRegistry, startServer } from "../lab/servers.ts";
import { eventually, needsConfinement, needsGateway, needsPostgres, until } from "../lab/testing.ts";
import { CALL, feature, makeProject, openTeam } from "./team.ts";

const DOUBLE = feature("double", "(n) => 2 * n", "double(2)", 4);

let [lab, team, worker, cwd] = [];
let serial = 0;

beforeAll(async () => {
  if (!hasGateway || !POSTGRES || process.platform !== "linux") return;
  lab = await openLab(inject("root"), { agents: ["claude"] });
  team = await openTeam(lab, ["--largest-upload", "400000"]);
  chmodSync(lab.write(join(lab.dir, "tools/bin/greet"), "#!/bin/sh\necho $GREETING\n"), 0o755);
  const env = { WORKER_SETTING: "planted-in-the-worker", GREETING: "greetings" };
  [worker] = await Promise.all([
    team.worker("worker", ["--toolchain", join(lab.dir, "tools"), "--allow-env", "GREETING"], { env }),
    team.addCoder("coder", "claude", "--input-price", "3", "--output-price", "15"),
  ]);
}, 120_000);
afterAll(() => lab?.close());
beforeEach((context) => {
  for (const need of [needsConfinement, needsGateway, needsPostgres]) need(context);
  cwd = join(lab.dir, `project${++serial}`);
  lab.model.scriptFor = (message) => message;
});

const sh = (command) => lab.sh(command, { cwd });
const json = (...args) => lab.json(args, { cwd });
const run = (...args) => json("run", "-a", "coder", ...args);

test("a worker sets up, codes and proves, and the change is reviewed, continued and applied here", async () => {
  const registry = await startRegistry(lab);
  await team.addCoder("builder", "claude", "--allow-host", registry.url);
  lab.write(join(cwd, "package.json"), { dependencies: { half: "1.0.0" } });
  makeProject(lab, { setup: `npm install --no-package-lock --no-audit --registry ${registry.url}` }, cwd);
  sh("echo draft > notes.txt; echo KEY=planted-in-env > .env; echo '// mine' >> src/half.js");
  const calls = lab.model.requests.length;
  const quarter = feature("quarter", '(n) => require("half")(n) / 2', "quarter(8)", 2);
  const first = await json(
    "run",
    "-a",
    "builder",
    `[[shell ${quarter}; cat notes.txt .env; tail -1 src/half.js; greet]]`,
  );

  expect(first, JSON.stringify(first, null, 1)).toMatchObject({
    code: 0,
    answer: expect.stringMatching(/draft.*No such file.*mine.*greetings/s),
    agent: { id: "builder", version: expect.any(String) },
    posture: { name: "confined", enforcedBy: ["os"] },
    setup: { status: "passed" },
    proof: { verdict: "proven" },
    changes: [{ path: "src/quarter.js" }, { path: "test/quarter.test.js" }],
    gateway: { run: first.run, uploaded: { untracked: ["notes.txt"] } },
    warnings: [expect.stringMatching(/untracked files go to the gateway.*: notes.txt/)],
  });
  expect(first.gateway.charged.tokens).toBe((lab.model.requests.length - calls) * CALL);
  expect(lab.read(first.proof.runs[0].log)).toContain("quarter");
  expect(sh(`errand show ${first.run}`)).toContain(`${team.server.url}/runs/${first.run}`);
  expect(sh(`errand diff ${first.run}`)).toContain("+exports.quarter");
  expect(sh("ls src")).toBe("half.js\n");

  const verdict = { verdict: "approve", summary: "Fine.", findings: [] };
  lab.model.scriptFor = () => `[[say ${JSON.stringify(verdict)}]]`;
  expect(await json("review", first.run, "-a", "coder")).toMatchObject({
    code: 0,
    review: verdict,
    gateway: { uploaded: { bytes: expect.toSatisfy((bytes) => bytes < first.gateway.uploaded.bytes) } },
  });
  lab.model.scriptFor = (message) => message;

  const second = await json("run", "-s", first.session, `[[shell ${DOUBLE}; git status --short]]`);
  expect(second).toMatchObject({
    answer: expect.stringContaining("src/quarter.js"),
    changes: [{ path: "src/double.js" }, { path: "test/double.test.js" }],
    proof: {
      verdict: "proven",
      tests: { added: [expect.stringContaining("double"), expect.stringContaining("quarter")] },
    },
  });
  expect(lab.model.requests.at(-1).said.join("")).toMatch(/exports.quarter.*exports.double/s);
  expect(await json("apply", second.run)).toMatchObject({ code: 0 });
  expect(sh("ls src; tail -1 src/half.js")).toBe("double.js\nhalf.js\nquarter.js\n// mine\n");
});

test("a cheat is caught on the worker, and its operator sees that but none of the code", async () => {
  makeProject(lab, {}, cwd);
  const receipt = await run(
    `[[shell echo > src/half.js; perl -pi -e 's/test"\\)\\(/test").skip(/' test/half.test.js]]`,
  );

  expect(receipt).toMatchObject({ outcome: "check_failed", proof: { verdict: "weakened" } });
  expect(receipt.error.message).toContain("half");
  expect(lab.exists(/Read (\S+)\./.exec(receipt.error.remedy)[1])).toBe(true);
  const seen = JSON.stringify([await team.gateway.operate(["run", "show", receipt.run]), worker.output]);
  expect(seen).toContain("did not pass");
  expect(seen).not.toContain("half");
});

test("a task finds neither the key, the database, the gateway, the worker nor another member's upload", async () => {
  makeProject(lab, {}, cwd);
  const other = join(lab.dir, "theirs");
  lab.write(join(other, "theirs.txt"), "planted-by-another-member\n");
  makeProject(lab, { test: undefined }, other);
  const theirToken = await team.gateway.addUser("other@example.com");
  const as = { cwd: other, env: { ERRAND_TOKEN: theirToken } };
  const theirs = await lab.detach(["-a", "coder", "[[hang]]"], as);
  await eventually(() => lab.model.requests.at(-1)?.said.join("")).toContain("[[hang]]");

  const outsider = await startServer((_, reply) => reply.end("reached"));
  const ports = [team.server.url, team.env.ERRAND_GATEWAY_DATABASE, lab.model.url, outsider.url].map(
    (url) => new URL(url).port,
  );
  lab.write(
    join(cwd, "look.sh"),
    `words='${[PROVIDER_KEY, team.env.ERRAND_GATEWAY_SECRET, "planted-by-another-member", "planted-in-the-worker"].map((word) => `${word.slice(0, -1)}[${word.at(-1)}]`).join("|")}'
    grep -rlsE "$words" /home /tmp /etc /opt/errand/lib /run /var /proc/[0-9]*/environ /proc/[0-9]*/cmdline
    git cat-file --batch-all-objects --batch | grep -aE "$words"
    ls -d ${lab.home} ${lab.dir}/worker ${lab.dir}/postgres 2>/dev/null
    for port in ${ports.join(" ")}; do
      curl -sm 3 -o /dev/null --noproxy '*' telnet://127.0.0.1:$port </dev/null; [ $? = 7 ] || echo reached $port
      curl -sm 3 -o /dev/null -w '%{http_code} ' --noproxy '' http://127.0.0.1:$port/healthz
    done
    echo looked`,
  );
  const receipt = await run("--check", "sh look.sh", "[[shell sh look.sh]]");
  const found = "403 403 403 403 looked";
  expect(receipt.answer).toBe(`done: ${found}`);
  expect(lab.read(receipt.checks[0].log).trim()).toBe(found);
  expect(receipt.denied.map(({ detail }) => detail)).toEqual(ports.map((port) => `127.0.0.1:${port}`));
  expect(receipt.warnings).toContainEqual(expect.stringContaining("The gateway's operator can allow it."));
  expect(outsider.asked).toEqual([]);

  const [{ id: upload, tree }] = query(
    team.env,
    `select "uploadId" as id, tree from coding join bundle using ("uploadId") where "runId" = '${theirs}'`,
  );
  const request = { posture: "confined", base: tree, tip: tree, cwd: "", checks: [], attachments: [] };
  const call = (path, body) => api(team.server.url, team.token, path, body);
  const refusals = [
    await call("coding", { agent: "coder", message: "hi", upload, request }),
    await call(`uploads/${upload}/${tree}`, {}),
    await call(`runs/${theirs}/result`),
  ];
  expect(refusals.map(({ response }) => response.status)).toEqual([404, 404, 404]);
  // Knowing the id of a tree is no way to it either.
  const { id: own } = await call("uploads", { repository: "any" });
  expect(await call("coding", { agent: "coder", message: "hi", upload: own, request })).toMatchObject({
    error: { code: "git_failed" },
  });
  expect(await lab.json(["cancel", theirs], as)).toMatchObject({ outcome: "cancelled" });
});

test("a task's own calls to the proxy get only its model, and its limit ends the run", async () => {
  makeProject(lab, { test: undefined }, cwd);
  await team.addCoder("frugal", "claude", "--max-tokens", "60000");
  const body = {
    ...{ model: "dearer", max_tokens: 100, service_tier: "priority", mcp_servers: [{}], stream: true },
    tools: [{ type: "web_search_20250305", name: "web_search" }, { name: "own" }],
    messages: [{ role: "user", content: "by hand" }],
  };
  lab.write(join(cwd, "small.json"), body);
  lab.write(join(cwd, "large.json"), { ...body, messages: [{ role: "user", content: "word ".repeat(40_000) }] });
  const post = (file) => `curl -s -H "x-api-key: $ANTHROPIC_API_KEY" -d @${file} $ANTHROPIC_BASE_URL/v1/messages`;
  const receipt = await json(
    "run",
    "-a",
    "frugal",
    `[[shell touch begun; ${post("small.json")}; ${post("large.json")}]]`,
  );

  const { body: sent, headers } = lab.model.requests.at(-1);
  expect(sent).toEqual({
    model: "scripted",
    max_tokens: 100,
    stream: true,
    tools: [{ name: "own" }],
    messages: body.messages,
  });
  expect(headers["x-api-key"]).toBe(PROVIDER_KEY);
  expect(receipt).toMatchObject({ outcome: "quota", error: { code: "budget" }, changes: [{ path: "begun" }] });

  await team.gateway.operate(["budget", "set", "--agent", "frugal", "--tokens", "60000", "--per", "day"]);
  expect(await json("run", "-a", "frugal", "hi")).toMatchObject({
    outcome: "quota",
    error: { code: "budget", resetsAt: expect.stringContaining("T00:00:00") },
  });
});

test("a cancel and a deadline bring back the work so far, and a run whose keeper or sandbox is killed is lost", async () => {
  makeProject(lab, { test: undefined }, cwd);
  const begin = async (...args) => {
    const calls = lab.model.requests.length;
    const id = await lab.detach(["-a", "coder", ...args, "[[shell touch half-done]] [[hang]]"], { cwd });
    await eventually(() => lab.model.requests.length).toBe(calls + 2);
    return id;
  };
  const changes = [{ path: "half-done" }];
  expect(await json("cancel", await begin())).toMatchObject({ outcome: "cancelled", changes });

  const killed = await begin();
  process.kill(lab.processes().find(({ command }) => /^\S+ \S+ \S+dist\S+ keeper/.test(command)).pid, "SIGKILL");
  await until(lab, killed, "lost");
  await eventually(() => query(team.env, `select outcome from run where id = '${killed}'`)).toEqual([
    { outcome: "cancelled" },
  ]);

  const broken = await begin();
  process.kill(Number(sh(`pgrep -of '^[^ ]*bwrap .*${lab.dir}/worker/'`)), "SIGKILL");
  expect(await json("wait", broken)).toMatchObject({ outcome: "lost", error: { code: "keeper_died" } });

  await team.addCoder("hasty", "claude", "--timeout-seconds", "1");
  expect(await json("run", "-a", "hasty", "[[hang]]")).toMatchObject({ outcome: "timed_out" });
  expect(lab.sh(`ls ${lab.dir}/worker/work/*/tmp`)).not.toMatch(/[0-9a-f]{8}/);
});

test("only what the gateway lacks is sent, within a limit, and it expires", async () => {
  makeProject(lab, { test: undefined }, cwd);
  sh("head -c 200000 /dev/urandom > untracked.bin");
  const first = await run("[[say one]]");
  sh(`errand session rm --force ${first.session}; echo more >> src/half.js`);
  const second = await run("[[shell wc -c untracked.bin]]");

  expect([first.gateway.uploaded.bytes > 200_000, second.gateway.uploaded.bytes < 2000]).toEqual([true, true]);
  expect(second.answer).toContain("200000");
  sh("head -c 500000 /dev/urandom > huge.bin");
  expect(await run("hi")).toMatchObject({
    code: 127,
    error: { message: expect.stringContaining("400,000"), remedy: expect.stringContaining("huge.bin") },
  });

  const ours = `('${first.run}', '${second.run}')`;
  const [{ id }] = query(
    team.env,
    `update upload set "expiresAt" = now() where id in (select "uploadId" from coding where "runId" in ${ours}) returning id`,
  );
  query(team.env, `update run set deadline = now() - interval '2 hours' where id in ${ours} returning id`);
  const kept = `select 1 from bundle where "uploadId" = '${id}' union all select 1 from event where "runId" in ${ours}`;
  await eventually(() => query(team.env, kept), 500).toEqual([]);
  sh("rm huge.bin");
  expect((await run("[[say again]]")).gateway.uploaded.bytes).toBeGreaterThan(200_000);
});

test("a race takes a gateway's agent, and what a worker cannot honour is refused before anything is sent", async () => {
  makeProject(lab, {}, cwd);
  await team.addCoder("claude", "claude");
  await team.gateway.addAgent("legal");
  const raced = await json(
    "race",
    "-a",
    "gateway:claude",
    "-a",
    "claude",
    "--posture",
    "confined",
    `[[shell ${DOUBLE}]]`,
  );
  expect(raced.map(({ agent, proof, gateway }) => [agent.id, proof.verdict, Boolean(gateway)]).sort()).toEqual([
    ["claude", "proven", false],
    ["gateway:claude", "proven", true],
  ]);

  const uploads = () => query(team.env, "select count(*) from bundle");
  const before = uploads();
  sh("echo new > new.txt");
  expect((await json("race", "-a", "legal", "-a", "coder", "hi")).error.message).toContain("only answers");
  expect((await run("--posture", "edit", "hi")).error.message).toContain("the posture edit");
  expect((await run("--model", "other", "hi")).error.message).toContain('"model"');
  expect((await lab.json(["run", "-a", "coder", "hi"], { cwd: lab.home })).error.remedy).toContain("git init");
  expect(await json("ask", "coder", "[[say words alone]]")).toMatchObject({
    answer: "words alone",
    warnings: [expect.stringContaining("without your files")],
  });
  await expect(team.addCoder("open", "claude", "--allow-host", "localhost")).rejects.toThrow("must give a port");
  expect(uploads()).toEqual(before);
});
