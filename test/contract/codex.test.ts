import { join } from "node:path";
import { expect, test } from "vitest";
import { contract } from "../contract.ts";

const open = contract("codex", { model: "gpt-5.5", confinesCommands: true, reportsCost: false });

test("a run does not mark its folder as trusted in the user's config", async () => {
  const lab = await open();
  const config = join(lab.home, ".codex/config.toml");
  const before = lab.read(config);
  await lab.run([`[[write ${lab.path("a.txt")} a]] [[say done]]`]);

  expect(lab.read(config)).toBe(before);
});

test("a conversation that another codex has open is a conflict, and is not lost", async () => {
  const lab = await open();
  const { conversation } = await lab.run(["-s", "warm", "[[say one]]"]);
  const elsewhere = { env: { ERRAND_HOME: join(lab.dir, "other-state") } };

  expect(await lab.run(["--conversation", conversation, "[[say two]]"], elsewhere)).toMatchObject({
    outcome: "failed",
    error: { code: "conflict", remedy: expect.stringContaining("Close it") },
  });
  expect(await lab.run(["-s", "warm", "[[history]]"])).toMatchObject({ answer: "turns=2" });
});

test("its sandboxed commands can read, and have a temporary folder", async () => {
  const lab = await open();

  expect((await lab.run(["--posture", "readonly", "[[shell cat README.md]]"])).answer).toContain("hello");
  expect((await lab.run(['[[shell file=$(mktemp) && echo kept-$((1+1)) > "$file" && cat "$file"]]'])).answer).toContain(
    "kept-2",
  );
});

test("a command that asks to leave the sandbox runs only if it is allowed", async () => {
  const lab = await open();
  const escalate = (cmd) =>
    `[[tool exec_command ${JSON.stringify({ cmd, sandbox_permissions: "require_escalated", justification: "needed" })}]]`;
  const receipt = await lab.run([
    "--allow-command",
    "mkdir",
    `${escalate(`touch ${lab.outside}`)} ${escalate(`mkdir ${lab.dir}/made`)} [[say done]]`,
  ]);

  expect([lab.exists(lab.outside), lab.exists(`${lab.dir}/made`)]).toEqual([false, true]);
  expect(receipt.denied).toEqual([{ tool: "shell", detail: `touch ${lab.outside}` }]);
});

test("--agent-sandbox confines an autonomous run", async () => {
  const lab = await open();
  await lab.run(["--posture", "autonomous", "--agent-sandbox", `[[shell touch inside ${lab.outside}]]`]);

  expect([lab.exists("inside"), lab.exists(lab.outside)]).toEqual([true, false]);
});

test("called inside codex's own sandbox, errand says so and points to the MCP server", async () => {
  const lab = await open();
  const { answer } = await lab.run([`[[shell ${lab.bin}/node ${lab.bin}/errand run hello; echo exit=$?]]`]);

  expect(answer).toMatch(/sandbox.*errand mcp.*exit=127/s);
});
