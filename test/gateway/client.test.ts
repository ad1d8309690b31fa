import { once } from "node:events";
import { statSync } from "node:fs";
import { createServer, connect as dial } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { api, PROVIDER_KEY } from "../lab/gateway.ts";
import { connect } from "../lab/mcp.ts";
import { serve } from "../lab/media.ts";
import { openPi } from "../lab/pi.ts";
import { startProxy } from "../lab/proxy.ts";
import { eventually, needs, newLab, postgresGateway, until } from "../lab/testing.ts";

/** A gateway with one user and the agent Legal Desk, and a client that has logged in to it. */
async function team(context, { agents = ["claude"], through = async (url) => url } = {}) {
  const lab = await newLab({ agents });
  const gateway = await postgresGateway(context, lab);
  const server = await gateway.serve(["--concurrency", "4"]);
  const token = await gateway.addUser("one@example.com");
  await gateway.addAgent("Legal Desk", { args: ["--description", "Contracts"] });
  const base = await through(server.url);
  expect(await lab.errand(["login", "--base", base, "--token", "-"], { input: `${token}\n` })).toMatchObject({
    code: 0,
  });
  return { lab, gateway, server, token, base, ask: (...words) => lab.json(["ask", ...words]) };
}

test("a gateway's agents come first in the list, offline, and are asked by name, slug or number", async (context) => {
  const { lab, gateway, server, token, ask } = await team(context);
  await gateway.addAgent("claude");
  expect((await lab.errand(["agents"])).stdout).toMatch(/^1\. Legal Desk — Contracts\n2\. Antigravity/);
  const [, twin] = await lab.json(["agents", "--refresh"]);

  for (const name of ["Legal Desk", "legal-desk", "1"]) {
    expect(await ask(name, "[[say yes]]")).toMatchObject({
      code: 0,
      answer: "yes",
      agent: { id: "legal-desk" },
      gateway: { base: server.url },
    });
  }
  const places = await Promise.all(["claude", "4", twin.id].map(async (name) => (await ask(name, "hi")).gateway?.base));
  expect(places).toEqual([undefined, undefined, server.url]);
  expect(await ask("legl", "a private question")).toMatchObject({
    code: 2,
    error: { remedy: expect.stringContaining("legal-desk") },
  });
  expect(await lab.run(["-a", "legal-desk", "--posture", "edit", "hi"])).toMatchObject({ code: 127 });
  expect(await ask("1", "--model", "other", "hi")).toMatchObject({
    code: 127,
    error: { message: expect.stringContaining('"model"') },
  });

  const logins = join(lab.env.ERRAND_HOME, "logins.json");
  expect(statSync(logins).mode & 0o777).toBe(0o600);
  expect(lab.sh(`grep -rlF -e ${token} -e ${PROVIDER_KEY} ~ "$ERRAND_HOME"`).trim()).toBe(logins);
  expect(JSON.stringify(server.output)).not.toMatch(new RegExp(`${token}|${PROVIDER_KEY}|say yes`));
  await server.stop();
  expect(await lab.json(["agents"])).toHaveLength(7);
  expect(await ask("1", "hi")).toMatchObject({ code: 127, error: { code: "unreachable" } });
  expect(await lab.json(["logout"])).toMatchObject({
    revoked: false,
    warnings: [expect.stringContaining("could not be reached")],
  });
  expect(lab.read(logins)).not.toContain(token);
  expect((await ask("legal-desk", "hi")).code).toBe(4);
});

test("a session goes on, has a local copy to read, and is removed by logout --all", async (context) => {
  const { lab, gateway, base, token, ask } = await team(context);
  await gateway.operate(["budget", "set", "--user", "one@example.com", "--tokens", "50000", "--per", "month"]);
  const first = await ask("legal-desk", "--session", "nda", "[[say first answer]]");
  const second = await lab.run(["-s", "nda", "second question"]);

  expect(second).toMatchObject({ code: 0, session: first.session, conversation: "nda" });
  expect(lab.model.requests.at(-1).said.join("")).toMatch(/first answer.*second question/s);
  const { history } = JSON.parse((await lab.errand(["session", "show", "nda", "--json"])).stdout);
  expect(lab.read(history)).toMatch(/say first answer.*\nfirst answer\n.*second question/s);
  expect((await lab.errand(["logs", first.run])).stdout).toContain("first answer");
  expect(JSON.parse((await lab.errand(["session", "metrics", "nda", "--json"])).stdout)).toMatchObject({
    turns: [{}, {}],
    warnings: [],
  });
  const left = 50_000 - first.gateway.charged.tokens - second.gateway.charged.tokens;
  expect((await lab.errand(["whoami"])).stdout).toBe(
    `Logged in to ${base} as one@example.com, with 1 agent.\nYour budget for the month: ${left} tokens left of 50000 tokens.\n`,
  );
  expect(await ask("claude", "--session", "nda", "hi")).toMatchObject({ code: 2 });

  await gateway.operate(["budget", "set", "--agent", "legal-desk", "--tokens", "10", "--per", "day"]);
  expect(await ask("legal-desk", "hi")).toMatchObject({
    code: 3,
    outcome: "quota",
    error: { code: "budget", resetsAt: expect.stringContaining("T00:00") },
  });

  const local = await ask("claude", "hi");
  expect(await lab.json(["logout", "--all"])).toMatchObject({ revoked: true, sessions: [first.session] });
  expect(lab.sh('grep -rl "first answer" "$ERRAND_HOME" || true')).toBe("");
  expect((await lab.json(["show", local.run])).outcome).toBe("completed");
  expect((await lab.errand(["whoami"])).code).toBe(4);
  expect(await ask("legal-desk", "hi")).toMatchObject({ code: 4, error: { remedy: expect.stringContaining(base) } });
  for (const env of [{ ERRAND_BASE: base }, { AGENTIIS_BASE: base, AGENTIIS_TOKEN: token }]) {
    expect((await lab.errand(["ask", "legal-desk", "hi"], { env })).code).toBe(4);
  }
});

test("Ctrl-C and a timeout end the run on the gateway, and a detached one is found later", async (context) => {
  const { lab, server, token, ask } = await team(context);
  const { child, done } = lab.spawn("errand", ["ask", "1", "--json", "[[hang]]"]);
  await eventually(() => lab.model.requests.length).toBeGreaterThan(0);
  child.kill("SIGINT");
  const { code, stdout } = await done;
  expect([code, (await api(server.url, token, `runs/${JSON.parse(stdout).gateway.run}`)).outcome]).toEqual([
    130,
    "cancelled",
  ]);
  expect(await ask("1", "--timeout", "1", "[[hang]]")).toMatchObject({ code: 124 });

  const hanging = await lab.detach(["-a", "1", "[[hang]]"]);
  expect(await lab.json(["wait", hanging, "--timeout", "0.2"])).toMatchObject({ code: 75 });
  expect(await lab.json(["cancel", hanging])).toMatchObject({ outcome: "cancelled" });
  const run = await lab.detach(["-a", "1", "[[say later]]"]);
  await eventually(async () => (await lab.json(["runs"]))[0].outcome).toBe("completed");
  await server.stop();
  expect(await until(lab, run, "completed")).toMatchObject({ answer: "later" });
});

test("however often its connection drops, an ask is one run whose text comes once", async (context) => {
  let isCutting = false;
  const cuts = { ask: 0, stream: 0 };
  const followed = Promise.withResolvers();
  const through = async (url) => {
    const proxy = createServer((client) => {
      const server = dial(new URL(url).port, "127.0.0.1");
      let request = "";
      const cut = () => client.destroy() && server.destroy();
      client
        .on("data", (piece) => {
          request = /^(GET|POST) /.test(piece) ? piece : request;
          if (request.includes("last-event-id")) followed.resolve();
          server.write(piece);
        })
        .on("error", cut)
        .on("close", cut);
      server.on("error", cut).on("close", () => client.end());
      server.on("data", (piece) => {
        // The answer to the first ask never arrives, and each stream breaks after some text.
        if (isCutting && request.includes("/ask") && cuts.ask++ === 0) return cut();
        if (!isCutting || !piece.includes('"type":"text"')) return client.write(piece);
        cuts.stream++;
        server.destroy();
        client.end(String(piece).replace(/event: receipt.*/s, ""));
      });
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => proxy.close());
    return `127.0.0.1:${proxy.address().port}/`;
  };
  const { lab, server } = await team(context, { through });
  isCutting = true;
  // A run that has ended by the second ask would leave no stream to break.
  lab.model.held = followed.promise;
  const { stdout, code } = await lab.errand(["ask", "1", "--events", "[[say only once]]"]);
  const lines = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

  expect([code, lines.map(({ text = "" }) => text).join(""), lines.at(-1).answer]).toEqual([
    0,
    "only once",
    "only once",
  ]);
  expect([cuts.ask > 1, cuts.stream > 0, lines.some(({ type }) => type === "retry")]).toEqual([true, true, true]);
  expect(server.log().filter(({ msg }) => msg === "run started")).toHaveLength(1);
});

test("errand_run and pi's tool reach a gateway's agent by name", async (context) => {
  const { lab } = await team(context, { agents: ["claude", "pi"] });
  const mcp = await connect(lab);
  expect((await mcp.call("errand_agents")).agents[0]).toMatchObject({ id: "legal-desk", description: "Contracts" });
  const { run } = await mcp.call("errand_run", { agent: "Legal Desk", prompt: "[[say by MCP]]", wait_seconds: 0 });
  expect(await mcp.call("errand_wait", { run })).toMatchObject({ outcome: "completed", answer: "by MCP" });

  expect((await openPi(lab).call("errand", { agent: "legal-desk", prompt: "a question" })).text).toMatch(
    /^ok\n.*outcome: completed/s,
  );
  expect(lab.model.requests.findLast(({ said }) => said.join("").endsWith("a question")).said.join("")).not.toContain(
    "environment_snapshot",
  );
});

test("a token goes only to its own gateway, over TLS or loopback, and follows no redirect", async () => {
  const lab = await newLab({ agents: [] });
  const other = await serve(() => ({}));
  const redirecting = await serve(() => Response.redirect(`${other.url}/api/cli/me`, 307));
  const logins = { [redirecting.url]: { token: "dummy-stored-token", agents: [] } };
  lab.write(join(lab.env.ERRAND_HOME, "logins.json"), { version: 1, current: redirecting.url, logins });

  expect(await lab.json(["whoami"])).toMatchObject({ error: { message: expect.stringContaining("status 307") } });
  expect(await lab.json(["whoami", "--base", other.url])).toMatchObject({ code: 4 });
  expect(other.requests).toEqual([]);
  for (const base of [
    "http://gateway.invalid",
    "http://127.0.0.1.invalid",
    "https://me:secret@gateway.invalid",
    "ftp://localhost",
  ]) {
    const { code, stderr } = await lab.errand(["whoami", "--base", base, "--token", "dummy"]);
    expect([code, stderr.includes("secret")]).toEqual([2, false]);
  }
  expect(await lab.json(["login", "--base", other.url])).toMatchObject({
    error: { remedy: expect.stringContaining("gateway's address") },
  });
});

test("a gateway is reached through HTTPS_PROXY, but never one in NO_PROXY or on this machine", async (context) => {
  needs(context, "openssl");
  const { lab, server, token } = await team(context);
  const { asked, address, secure } = await startProxy(lab);
  Object.assign(lab.env, { HTTPS_PROXY: address, HTTP_PROXY: address });
  expect([(await lab.json(["whoami"])).code, asked]).toEqual([0, []]);

  const base = await secure(server.url);
  Object.assign(lab.env, { ERRAND_BASE: base, ERRAND_TOKEN: token });
  expect([(await lab.json(["whoami"], { env: { no_proxy: ".corp.test" } })).code, asked]).toEqual([0, []]);
  expect(await lab.json(["ask", "legal-desk", "[[say sì, 語]]"])).toMatchObject({ code: 0, answer: "sì, 語" });
  expect(new Set(asked)).toEqual(new Set([`CONNECT ${new URL(base).host}`]));
  expect((await lab.json(["whoami"], { env: { ERRAND_TOKEN: "unknown" } })).code).toBe(4);
});
