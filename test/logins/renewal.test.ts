// A renewal spends the old token, so a login survives only if the agent gets to save the new one.
import { chmodSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { seatbelt } from "../../src/sandbox/seatbelt.ts";
import { obey } from "../lab/agy.ts";
import { agyLab, eventually, expectNothingLeft, needs, needsSandbox, newLab } from "../lab/testing.ts";
import { startIssuer, subscribe } from "./issuer.ts";

/** Longer than claude waits for a renewal by itself, at its start and at its exit together. */
const SLOW = { delayMs: 5000 };

async function expiredLogin(context, agent, renewal) {
  needs(context, "openssl");
  const lab = await newLab({ agents: [agent] });
  return { lab, issuer: await startIssuer(lab, renewal), file: subscribe(lab, agent) };
}

test.for([
  ["models", "claude"],
  ["doctor", "claude"],
  ["doctor", "codex"],
])("`%s` lets %s save a slow renewal", async ([command, agent], context) => {
  const { lab, file } = await expiredLogin(context, agent, SLOW);

  expect(await lab.errand([command])).toMatchObject({ code: 0 });
  expect(lab.read(file)).toContain("new-refresh");
  await expectNothingLeft(lab);
});

test.for(["claude", "pi", "codex"])("a cancel lets %s save a slow renewal", async (agent, context) => {
  const { lab, issuer, file } = await expiredLogin(context, agent, SLOW);
  const run = await lab.detach(["[[hang]]"]);
  await eventually(() => issuer.renewals).toBe(1);

  expect(await lab.json(["cancel", run])).toMatchObject({ outcome: "cancelled" });
  expect(lab.read(file)).toContain("new-refresh");
});

test.for(["claude", "pi"])("%s is unauthenticated when its renewal is refused", async (agent, context) => {
  const { lab } = await expiredLogin(context, agent, { refuses: true });
  const receipt = await lab.run(["hello"]);

  expect(receipt).toMatchObject({ outcome: "unauthenticated", code: 4, answer: "" });
  expect(receipt.error.message).not.toContain("stack=");
});

test("a program that stays after its input closes is signalled, and killed only if it stays after that", async () => {
  const lab = await newLab({ agents: [] });
  const stubborn = `#!/usr/bin/env node
    const note = (what) => require("node:fs").appendFileSync(process.env.HOME + "/heard", what);
    process.stdin.on("end", () => note("end ")).resume();
    process.on("SIGTERM", () => note("SIGTERM"));
    setInterval(() => {}, 1000);
    console.log(JSON.stringify({ id: 2, result: { models: { availableModels: [{ modelId: "one" }] } } }));`;
  chmodSync(lab.write(join(lab.bin, "stubborn"), stubborn), 0o755);
  lab.configure({ agents: { stubborn: { command: ["stubborn"] } } });

  expect(await lab.json(["models", "stubborn"])).toMatchObject([{ id: "one" }]);
  expect(lab.read(join(lab.home, "heard"))).toBe("end SIGTERM");
  await expectNothingLeft(lab);
});

const linkOut = (lab, file) => lab.sh(`mkdir ~/kept && mv ${file} ~/kept && ln -s ~/kept/${basename(file)} ${file}`);

test("under --sandbox, claude saves its login, even over a link", async (context) => {
  needsSandbox(context);
  const { lab, file } = await expiredLogin(context, "claude");
  linkOut(lab, file);

  expect(await lab.run(["--sandbox", "hello"])).toMatchObject({ outcome: "completed" });
  expect(lab.read(file)).toContain("new-refresh");
});

test.for(["codex", "pi"])(
  "%s saves through a link, so --sandbox is refused until config names its folder",
  async (agent, context) => {
    needsSandbox(context);
    const { lab, issuer, file } = await expiredLogin(context, agent);
    linkOut(lab, file);
    expect(await lab.run(["--sandbox", "hello"])).toMatchObject({
      outcome: "not_run",
      error: { remedy: expect.stringContaining(`agents.${agent}.state`) },
    });
    expect(issuer.renewals).toBe(0);

    lab.configure({ agents: { [agent]: { driver: agent, state: ["~/kept"] } } });
    expect(await lab.run(["--sandbox", "hello"])).toMatchObject({ outcome: "completed" });
    expect(lab.read(file)).toContain("new-refresh");
  },
);

test("a sandbox leaves the keychains writable and the keyring's socket in reach, and makes neither", async (context) => {
  needsSandbox(context);
  const [lab, elsewhere] = [await agyLab(obey, { sandbox: true }), await agyLab()];
  await lab.run(["--sandbox", "true"]);
  expect(lab.exists(join(lab.home, "Library"))).toBe(false);

  lab.sh("mkdir -p ~/Library/Keychains");
  const bus = elsewhere.write("bus", "");
  const receipt = await lab.run(
    ["--sandbox", `touch ~/Library/Keychains/new && ! touch ~/Library/new 2>/dev/null && ls ${bus}`],
    {
      env: { DBUS_SESSION_BUS_ADDRESS: `unix:path=${bus},guid=1` },
    },
  );
  expect(receipt.answer).toBe(`${bus}\n`);
});

test("a sandboxed claude never writes over ~/.claude.json in place", async (context) => {
  needsSandbox(context);
  context.skip(process.platform !== "linux", "needs bubblewrap");
  const lab = await newLab({ agents: ["claude"] });
  const file = join(lab.home, ".claude.json");
  const before = lab.read(file);
  // A second name keeps the old file, so it changes only if claude writes in place.
  lab.sh(`ln ${file} ~/original`);

  expect(await lab.run(["--sandbox", "hello"])).toMatchObject({ outcome: "completed" });
  expect(lab.read(file)).toBe(before);

  expect(await lab.run(["--posture", "readonly", "hello"])).toMatchObject({ posture: { enforcedBy: ["agent", "os"] } });
  expect(statSync(file).size).toBeGreaterThan(before.length);
  expect(lab.read(join(lab.home, "original"))).toBe(before);
});

test("on macOS, the lock and the draft beside such a file can be written", () => {
  const argv = seatbelt({ program: "sandbox-exec", strict: true, replaced: ["/h/.claude.json"] }, [["/w", "writable"]]);

  expect(argv.slice(-4, -2)).toEqual(["-D", "P2=/h/.claude.json"]);
  expect(argv.at(-1)).toMatch(/\(allow file-write\* \(prefix \(param "P2"\)\)\)$/);
});
