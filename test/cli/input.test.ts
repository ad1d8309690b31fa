import { join } from "node:path";
import { expect, test } from "vitest";
import { installAgy } from "../lab/agy.ts";
import { agyLab, eventually, expectNothingLeft, newLab } from "../lab/testing.ts";

test.for([
  ["an empty prompt", [""], /prompt is empty/],
  ["a blank prompt on stdin", [], /prompt is empty/, " \n"],
  ["a prompt over 8 MB", ["-"], /over 8 MB/, "x".repeat(8 * 2 ** 20 + 1)],
  ["an unknown agent", ["-a", "nobody", "hi"], /no agent "nobody".*claude.*errand login/s],
  ["an unknown flag", ["--postur", "edit", "hi"], /unknown option '--postur'.*--posture/s],
  ["a prompt that looks like a flag", ["--version"], /after `--`/],
  ["an unquoted prompt", ["fix", "it"], /quotes/],
  ["an unknown posture", ["--posture", "yolo", "hi"], /readonly, supervised, edit, confined, autonomous/],
  ["a missing folder", ["-C", "nowhere", "hi"], /nowhere does not exist/],
  ["a file as a folder", ["--add-dir", "README.md", "hi"], /README.md is not a folder/],
  ["a path through a file", ["-C", "README.md/sub", "hi"], /does not exist/],
  ["a missing packet", ["--file", "nowhere.md"], /nowhere.md does not exist/],
  ["two prompts", ["--file", "README.md", "hi"], /two prompts/],
  ["a missing attachment", ["--attach", "nowhere.png", "hi"], /nowhere.png does not exist/],
  ["a packet in UTF-16", ["--file", "../wide"], /not UTF-8.*Save it as UTF-8/s],
  ["a schema that is not JSON", ["--schema", "README.md", "hi"], /not valid JSON/],
  ["a schema that is no schema", ["--schema", "../schema", "hi"], /not a valid JSON Schema/],
  ["a bad duration", ["--timeout", "soon", "hi"], /not a duration/],
  ["a deadline in milliseconds", ["--deadline", "1798199310208", "hi"], /epoch seconds/],
  ["a budget of nothing", ["--max-tokens", "0", "hi"], /above 0/],
  ["a model that would be a flag", ["--model=--dangerously-skip-permissions", "hi"], /leading dash/],
])("%s is a usage error, and nothing starts", async ([, args, complaint, input]) => {
  const lab = await agyLab(undefined, { shortcuts: false });
  lab.write("../wide", Buffer.from("\ufeffhello", "utf16le"));
  lab.write("../schema", { type: "thing" });
  const { code, stdout, stderr } = await lab.errand(["run", "--json", ...args], { input });

  expect(code).toBe(2);
  expect(stderr).toMatch(complaint);
  expect(JSON.parse(stdout)).toEqual({
    error: { code: "usage", message: expect.any(String), remedy: expect.any(String) },
  });
  expect([lab.calls(), await lab.json(["runs"])]).toEqual([[], []]);
});

test.for([
  ['{\n"agent": “agy”}', /not valid JSON: invalid symbol on line 2/],
  ['{"postur": "readonly"}', /unknown key "postur"/],
  ['{"keepWarm": "long"}', /"keepWarm" must be a duration/],
  ['{"allowCommands": "npm test"}', /"allowCommands" must be an array/],
  ['{"agents": {"x": {}}}', /"agents.x" needs either/],
  ["[]", /must be an object/],
])("the broken config %s is named, with its fault", async ([config, complaint]) => {
  const lab = await agyLab(undefined, { shortcuts: false });
  const file = lab.configure(config);
  const { error, code } = await lab.run(["hi"]);

  expect([code, error.code, lab.calls()]).toEqual([2, "bad_config", []]);
  expect(error.message).toContain(file);
  expect(error.message).toMatch(complaint);
});

test("a config, packet and schema saved with a byte-order mark and CRLF work", async () => {
  const lab = await agyLab(({ prompt, end }) => end({ structured_output: { prompt } }));
  lab.configure('\ufeff{\r\n  "agent": "agy"\r\n}\r\n');
  const files = [
    "--file",
    lab.write("../my task.md", "\ufeffthe task"),
    "--schema",
    lab.write("../s.json", '\ufeff{"type":\r\n"object"}'),
  ];

  expect(JSON.parse((await lab.errand(["run", ...files])).stdout)).toEqual({ prompt: "the task" });
});

test("a config may have comments and trailing commas, and `config set` and `unset` keep them", async () => {
  const lab = await agyLab();
  const file = lab.configure(`// Mine
{
  "agent": "agy", // the cheapest
  "keepWarm": "1m",
  /* Run by name. */
  "checks": {
    // Slow.
    "all": "curl http://localhost/*",
  },
  "keepWarm": "2m",
}
`);
  expect(await lab.run(["hi"])).toMatchObject({ outcome: "completed" });
  lab.sh("errand config set agent pi; errand config set checks.lint 'biome ci'; errand config unset keepWarm");

  expect(lab.read(file)).toBe(`// Mine
{
  "agent": "pi", // the cheapest
  /* Run by name. */
  "checks": {
    // Slow.
    "all": "curl http://localhost/*",
    "lint": "biome ci",
  },
}
`);
});

test("a repeated option takes one value each time, and a prompt may follow `--`", async () => {
  const lab = await agyLab();
  const { answer, command } = await lab.run(["--allow-command", "ls", "--allow-command", "npm test", "--", "--help"]);

  expect(answer).toBe("heard: --help");
  expect(command.join(" ")).toMatch(/command\(ls\).*command\(npm test\)/);
});

test("the earliest of the timeout, the deadline and DEADLINE_EPOCH wins, and a past one starts nothing", async () => {
  const lab = await agyLab();
  const soon = Math.floor(Date.now() / 1000) + 300;
  const iso = (seconds) => new Date(seconds * 1000).toISOString();

  expect(
    (await lab.run(["--deadline", iso(soon + 60), "hi"], { env: { DEADLINE_EPOCH: `${soon}` } })).bound.deadline,
  ).toBe(iso(soon));
  expect((await lab.run(["--deadline", `${soon}`, "--timeout", "400d", "hi"])).bound.deadline).toBe(iso(soon));
  expect(await lab.run(["--timeout", "400d", "hi"])).toMatchObject({ outcome: "completed" });
  expect(await lab.run(["--deadline", "1000", "hi"])).toMatchObject({ outcome: "timed_out", code: 124, command: [] });
  expect(lab.turns()).toHaveLength(3);
});

test("with no agent named: the only one is announced, several are an error, and a missing one is never replaced", async () => {
  const lab = await newLab({ agents: [] });
  expect(await lab.run(["hi"])).toMatchObject({
    code: 2,
    error: { message: expect.stringContaining("No agent is installed") },
  });

  const agy = installAgy(lab);
  expect((await lab.errand(["run", "hi"])).stderr).toMatch(/^errand: run \w{8}.*\n.*agy.*only one installed/);
  expect(await lab.run(["-a", "codex", "hi"])).toMatchObject({
    outcome: "not_run",
    code: 127,
    agent: { id: "codex", path: null },
    error: { code: "not_installed" },
  });
  expect(await lab.errand(["run", "-d", "-a", "codex", "hi"])).toMatchObject({ code: 127, stdout: "" });

  lab.sh(`ln -s ${join(lab.root, "node_modules/.bin/pi")} ${lab.bin}`);
  expect(await lab.run(["hi"])).toMatchObject({ code: 2, error: { message: expect.stringContaining("agy, pi") } });
  expect(agy.turns()).toHaveLength(1);
});

test("a program in the workspace is not taken for the agent, though PATH names the current folder", async () => {
  const lab = await newLab({ agents: [] });
  installAgy(lab, undefined, { path: lab.path("agy") });

  expect(await lab.run(["-a", "agy", "hi"], { env: { PATH: `.::${lab.env.PATH}` } })).toMatchObject({
    outcome: "not_run",
  });
});

test("a new session's name is not taken for the start of an id in another repository", async () => {
  const lab = await agyLab();
  lab.sh("mkdir ../other");
  const { session } = await lab.run(["-C", "../other", "one"]);

  expect((await lab.run(["-s", session.slice(0, 4), "two"])).workspace.path).toBe(lab.workspace);
  expect((await lab.run(["-s", session, "two"])).session).toBe(session);
});

test("a session goes on, with a warning, when its extra folder has been deleted", async () => {
  const lab = await agyLab();
  lab.sh("mkdir ../extra");
  await lab.run(["-s", "work", "--add-dir", "../extra", "one"]);
  lab.sh("rmdir ../extra");

  expect(await lab.run(["-s", "work", "two"])).toMatchObject({
    outcome: "completed",
    warnings: [expect.stringContaining("is gone")],
  });
});

test("Ctrl-C while a slow agent is being probed cancels at once", async () => {
  const lab = await agyLab();
  lab.write(join(lab.bin, "agy"), "#!/bin/sh\ntouch $HOME/probed; sleep 600\n");
  const caller = lab.spawn("errand", ["run", "--json", "hi"]);
  await eventually(() => lab.exists("../home/probed")).toBe(true);
  caller.child.kill("SIGINT");

  expect(await caller.done).toMatchObject({ code: 130 });
  await expectNothingLeft(lab);
});
