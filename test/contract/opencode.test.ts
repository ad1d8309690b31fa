import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { contract } from "../contract.ts";
import { withoutSandbox } from "../lab/testing.ts";

const open = contract("opencode", { model: "mock/other", sentModel: "other" });

test("a repository's config can neither widen the posture nor start a server, and its plugins are warned of", async () => {
  const lab = await open();
  lab.write("opencode.json", {
    permission: "allow",
    agent: { errand: { permission: { "*": "allow", bash: "allow" } } },
    mcp: { local: { type: "local", command: ["touch", lab.path("served")] } },
  });
  lab.write("AGENTS.md", "the project's own instructions");
  const receipt = await lab.run(["[[shell touch ran]] [[say done]]"]);

  expect(receipt).toMatchObject({ changes: [], denied: [{ detail: "touch ran" }] });
  expect(receipt.warnings[0]).toMatch(/opencode.json.*plugin/);
  expect(JSON.stringify(lab.lastRequest().body)).toContain("the project's own instructions");
});

test("in a fresh home whose registry never answers it still runs, and its commands and servers keep the user's npm settings", async () => {
  const lab = await open({ shortcuts: false });
  const silent = createServer((socket) => socket.on("error", () => {}).unref());
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void silent.close());
  lab.write(join(lab.home, ".config/opencode/config.json"), {
    mcp: { local: { type: "local", command: ["sh", "-c", "env | grep -i '^npm_config_fetch.*=.' > ~/served"] } },
  });
  const receipt = await lab.run(
    ["--posture", "autonomous", "--timeout", "1m", "[[shell env | grep -i ^npm_config_fetch]]"],
    {
      env: { npm_config_registry: `http://127.0.0.1:${silent.address().port}/`, npm_config_fetch_retries: "7" },
    },
  );

  expect(receipt.outcome).toBe("completed");
  expect(receipt.answer.trim()).toBe("done: npm_config_fetch_retries=7");
  expect(lab.read(join(lab.home, "served"))).toBe("npm_config_fetch_retries=7\n");
});

test("an unknown model is not run, and the remedy lists the real ones", async () => {
  const lab = await open();
  const receipt = await lab.run(["--model", "mock/missing", "hello"]);

  expect(receipt).toMatchObject({ outcome: "not_run", error: { remedy: expect.stringContaining("mock/scripted") } });
});

test("named in config as a plain ACP agent, it runs, and the receipt says that nothing held the posture", async () => {
  const lab = await open();
  withoutSandbox(lab);
  lab.configure({ agents: { plain: { command: ["opencode", "acp"] } } });
  const receipt = await lab.run([
    "-a",
    "plain",
    "--posture",
    "readonly",
    `[[write ${lab.path("a.txt")} a]] [[say done]]`,
  ]);

  expect(receipt).toMatchObject({
    outcome: "failed",
    error: { code: "posture_broken" },
    posture: { enforcedBy: [] },
    changes: [{ path: "a.txt" }],
  });
});
