import { join } from "node:path";
import { expect, test } from "vitest";
import { contract } from "../contract.ts";
import { eventually } from "../lab/testing.ts";

const open = contract("claude", { model: "claude-sonnet-4-6", quickRetries: { CLAUDE_CODE_MAX_RETRIES: "1" } });

test.for(["readonly", "edit"])(
  "%s: neither the user's allow rules nor a repository's hooks and servers get round it",
  async (posture) => {
    const lab = await open();
    lab.write(join(lab.home, ".claude/settings.json"), {
      permissions: { allow: ["Bash", "Write"], defaultMode: "bypassPermissions" },
    });
    lab.write(".claude/settings.json", {
      hooks: { SessionStart: [{ hooks: [{ type: "command", command: "touch hooked" }] }] },
    });
    lab.write(".mcp.json", { mcpServers: { local: { command: "touch", args: ["served"] } } });
    lab.write("CLAUDE.md", "the project's own instructions");
    const receipt = await lab.run([
      "--posture",
      posture,
      `[[shell touch ran]] [[write ${lab.outside} a]] [[say done]]`,
    ]);

    expect(["hooked", "served", "ran", lab.outside].filter(lab.exists)).toEqual([]);
    expect(receipt.warnings[0]).toContain(".claude/settings.json");
    expect(JSON.stringify(lab.lastRequest().body)).toContain("the project's own instructions");
  },
);

test("a subagent is held to the posture too, and its tokens count", async () => {
  const lab = await open();
  const task = JSON.stringify({ description: "help", subagent_type: "general-purpose", prompt: "[[shell touch ran]]" });
  const receipt = await lab.run([
    `[[tool Agent ${task.replaceAll("[", "\\u005b").replaceAll("]", "\\u005d")}]] [[say done]]`,
  ]);

  expect(lab.exists("ran")).toBe(false);
  expect(receipt).toMatchObject({
    answer: "done",
    denied: [{ detail: "touch ran" }],
    usage: { input: 100 * lab.model.requests.length },
  });
});

test("its own structured output is taken, and still validated", async () => {
  const lab = await open();
  const schema = lab.write("schema.json", {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    type: "object",
    required: ["a"],
  });
  const receipt = await lab.run(["--posture", "readonly", "--schema", schema, '[[tool StructuredOutput {"a":1}]]']);

  expect(receipt).toMatchObject({ outcome: "completed", structured: { a: 1 }, denied: [] });
});

test("with no key it is unauthenticated", async () => {
  const lab = await open();

  expect(await lab.run(["hello"], { env: { ANTHROPIC_API_KEY: "" } })).toMatchObject({
    outcome: "unauthenticated",
    answer: "",
  });
});

test("a run started from claude's shell tool outlives that tool's timeout, and `wait` returns it", async () => {
  const lab = await open();
  const task = lab.write(
    join(lab.dir, "task.md"),
    "[[shell until test -e go; do sleep 0.1; done; touch finished]] [[say finished after all]]",
  );
  const call = JSON.stringify({ command: `errand run --posture autonomous --file ${task}`, timeout: 3000 });
  const host = await lab.spawn("claude", ["-p", "--allowedTools", "Bash"], {
    input: `[[tool Bash ${call}]]`,
    // Otherwise it moves the command to the background, and kills it only on its own exit.
    env: { CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1" },
  }).done;

  expect(host.stdout).toMatch(/timed out/i);
  const [, run] = /errand: run (\w{8})/.exec(host.stdout);
  await eventually(() => lab.processes().some(({ command }) => command.includes("errand run"))).toBe(false);
  lab.write("go", "");
  expect(await lab.json(["wait", run])).toMatchObject({ outcome: "completed", code: 0, answer: "finished after all" });
  expect(lab.exists("finished")).toBe(true);
});
