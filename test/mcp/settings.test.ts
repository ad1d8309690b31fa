import { expect, test } from "vitest";
import { connect } from "../lab/mcp.ts";
import { newLab } from "../lab/testing.ts";
import { FILES, workLab } from "../work/helpers.ts";

const PROJECT = `mkdir .claude scripts conf; echo {} > .claude/settings.local.json; echo .claude > .gitignore
  git config core.hooksPath scripts; echo {} > conf/servers; ln -s conf/servers .mcp.json
  git config include.path ../conf/git`;

test.for(["claude", "pi", "opencode", "codex"])(
  "%s, called by a model, cannot write a host's settings",
  async (agent) => {
    const lab = await newLab({ agents: [agent] });
    const mcp = await connect(lab);
    const prompt = "[[write .mcp.json {}]] [[write plain.txt yes]] [[say over]]";
    let reply = await mcp.call("errand_run", { agent, prompt });
    while (reply.outcome === "running") reply = await mcp.call("errand_wait", { run: reply.run });

    expect(reply).toMatchObject({ outcome: "completed", changes: [{ path: "plain.txt" }] });
    expect(JSON.stringify([reply.denied, reply.warnings])).toContain(".mcp.json");
    expect(lab.exists(".mcp.json")).toBe(false);
  },
);

test("a person's yes lets the edit through, and so does the command line", async () => {
  const lab = await newLab({ agents: ["pi"] });
  const mcp = await connect(lab, { elicit: () => ({ action: "accept", content: { allow: true } }) });
  await mcp.call("errand_run", { posture: "supervised", prompt: "[[write .mcp.json {}]] [[say over]]" });
  await lab.run(["[[write opencode.json {}]] [[say over]]"]);

  expect([lab.exists(".mcp.json"), lab.exists("opencode.json")]).toEqual([true, true]);
});

test("settings that an agent changes unasked are put back, and its versions are kept", async () => {
  const lab = await workLab(PROJECT);
  const state = () => lab.sh(`${FILES} .git/config; ls .git/hooks`);
  const before = state();
  const files =
    ".claude/settings.local.json conf/servers scripts/pre-commit sub/.codex/config.toml sub/.claude/ignored .git/hooks/pre-push";
  const prompt = `mkdir sub/.codex sub/.claude; echo theirs | tee ${files}; git config alias.x y`;
  const { changes, warnings } = await (await connect(lab)).call("errand_run", { prompt });

  expect([changes, state()]).toEqual([[], before]);
  for (const file of [...files.split(" "), ".git/config"]) expect(warnings[0]).toContain(file);
  expect(lab.read(`${/versions are in (\S+):/.exec(warnings[0])[1]}/scripts/pre-commit`)).toBe("theirs\n");

  await (await connect(lab, { args: ["--allow", "autonomous"] })).call("errand_run", {
    prompt: "echo yes > conf/servers",
  });
  expect(lab.read(".mcp.json")).toBe("yes\n");
});

test("a model cannot apply a change to settings, or work inside their folder", async () => {
  const lab = await workLab(PROJECT);
  const mcp = await connect(lab);
  for (const file of ["opencode.json", "conf/git", "conf/servers", "scripts/pre-commit"]) {
    const { run } = await lab.run(["-w", `mkdir -p scripts; echo theirs > ${file}`]);
    expect((await mcp.call("errand_apply", { run })).error).toMatchObject({
      code: "forbidden",
      message: expect.stringContaining(file),
    });
  }

  expect((await mcp.call("errand_run", { prompt: "true", cwd: ".claude" })).error.code).toBe("forbidden");
});
