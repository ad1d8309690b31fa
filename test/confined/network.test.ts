import { join } from "node:path";
import { expect, test } from "vitest";
import { obey } from "../lab/agy.ts";
import { connect } from "../lab/mcp.ts";
import { startProxy } from "../lab/proxy.ts";
import { startServer } from "../lab/servers.ts";
import { agyLab, needsConfinement, newLab } from "../lab/testing.ts";

async function open(context) {
  needsConfinement(context);
  const lab = await agyLab(obey, { sandbox: true });
  lab.configure({ agent: "agy", posture: "confined" });
  return lab;
}

const hello = (_, reply) => reply.end("hello ");

test("allowed hosts are reached through the user's own proxy, whose password stays outside", async (context) => {
  const lab = await open(context);
  const [proxy, server] = [await startProxy(lab), await startServer(hello)];
  const secure = await proxy.secure(server.url);
  const address = `http://me:p%40ss-of-the-proxy@${proxy.address}`;
  const urls = [
    secure,
    `http://plain.corp.test:${server.port}/a`,
    "https://other.test",
    `http://one.test:${server.port}`,
  ];
  const fetches = `${urls.map((url) => `curl -sf --cacert ../cert.pem ${url}`).join("; ")}; env | grep -c of-the-prox[y]`;
  const receipt = await lab.run(["--allow-host", "*.corp.test", "--allow-host", "one.test:443", fetches], {
    env: { HTTPS_PROXY: address, http_proxy: address },
  });

  expect(receipt.answer).toBe("hello hello 0\n");
  expect(proxy.asked).toEqual([
    `CONNECT ${new URL(secure).host} me:p@ss-of-the-proxy`,
    `GET ${urls[1]} me:p@ss-of-the-proxy`,
  ]);
  expect(receipt.denied).toEqual(
    ["other.test:443", `one.test:${server.port}`].map((detail) => ({ tool: "network", detail })),
  );
  expect(receipt.warnings.join()).toContain("--allow-host other.test:443 would allow it");
  expect(JSON.stringify(receipt)).not.toContain("of-the-proxy");
});

test("of this machine's ports it reaches only the allowed ones, with the proxy or without, and may use the rest itself", async (context) => {
  const lab = await open(context);
  const [allowed, other] = [await startServer(hello), await startServer(hello)];
  const fetches = [allowed, other].flatMap(({ url }) => [`curl -sf ${url}`, `curl -sf --noproxy '' ${url}`]).join("; ");
  const listens = `node -e 'require("net").createServer().listen(${other.port}, () => process.exit())'`;
  const receipt = await lab.run(["--allow-host", `http://localhost:${allowed.port}/`, "--check", listens, fetches]);

  expect(receipt).toMatchObject({ code: 0, answer: "hello hello ", denied: [{ detail: other.host }] });
  expect(other.asked).toEqual([]);
  expect((await lab.run(["--allow-host", "localhost", `curl -sf ${other.url}`])).answer).toBe("hello ");
});

test.for([
  [["--allow-host", "two hosts"], "must be a host"],
  [["--allow-host", "*"], "must be a host"],
  [["--allow-env", "KEY=secret-value"], "without its value"],
])("%j is wrong usage", async ([args, message]) => {
  const { code, stderr } = await (await agyLab(obey)).errand(["run", "--posture", "confined", ...args, "true"]);

  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(stderr).not.toContain("secret-value");
});

test("a calling model may ask for it, but gets no host that the user's settings lack, and hears of no flag", async (context) => {
  const lab = await open(context);
  await lab.run(["-s", "wide", "--allow-host", "a.test", "true"]);
  const { call } = await connect(lab);
  const reply = await call("errand_run", { posture: "confined", prompt: "curl -s https://a.test; echo ran" });

  expect(reply).toMatchObject({ outcome: "completed", answer: "ran\n", denied: [{ detail: "a.test:443" }] });
  expect(reply.warnings.join()).not.toContain("--");
  expect((await call("errand_run", { session: "wide", prompt: "true" })).error.code).toBe("forbidden");
  expect((await call("errand_agents")).postures).toContain("confined");
});

test("an ACP agent is confined too, and is asked nothing", async (context) => {
  needsConfinement(context);
  const lab = await newLab({ agents: [] });
  const state = join(lab.home, "sample");
  const command = ["env", `HOME=${state}`, "node", join(lab.root, "test/lab/acp-agent.mjs")];
  lab.configure({ agents: { sample: { command, state: [state] } } });
  const call = JSON.stringify({ kind: "execute", rawInput: { command: "rm -r build" } });

  expect(await lab.run(["-a", "sample", "--posture", "confined", call])).toMatchObject({
    answer: "allow_once",
    posture: { enforcedBy: ["os"] },
    warnings: [],
  });
});

test("where sandboxes cannot nest, codex leaves its own off and asks about each command", async (context) => {
  needsConfinement(context);
  const lab = await newLab({ agents: ["codex"] });
  // As Ubuntu's profile has it: whatever bubblewrap starts cannot make a namespace.
  lab.write(join(lab.bin, "bwrap"), '#!/bin/sh\nexec /usr/bin/bwrap --unshare-user --disable-userns "$@"\n');
  lab.sh(`chmod +x ${lab.bin}/bwrap`);
  const receipt = await lab.json(["ask", "codex", "[[shell touch ~/made]] [[shell cat README.md]]"]);

  expect(receipt).toMatchObject({
    outcome: "completed",
    answer: expect.stringContaining("hello"),
    denied: [{ detail: "touch ~/made" }],
    posture: { flags: expect.arrayContaining(["sandbox=externalSandbox"]) },
  });
  expect(lab.exists(join(lab.home, "made"))).toBe(false);
});
