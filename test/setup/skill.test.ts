import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECKOUT } from "../lab/checkout.ts";
import { newLab } from "../lab/testing.ts";
import { SKILL_INSTALLS } from "../manual/elsewhere.ts";
import { bringNpm } from "../manual/shell.ts";

const SKILL = readFileSync(join(CHECKOUT, "skills/errand/SKILL.md"), "utf8");
const COMMANDS = [...SKILL.matchAll(/^```\n(.*?)\n```$/gms)].flatMap(([, block]) => block.split("\n"));

test("the skill is under 5 KB, has only a name and a description, and shows no shell's own syntax", () => {
  expect(Buffer.byteLength(SKILL)).toBeLessThan(5000);
  expect(SKILL).toMatch(/^---\nname: errand\ndescription: [^\n:]{1,1024}\n---\n/);
  expect(COMMANDS.filter((command) => !/^errand [\w ".?-]+$/.test(command))).toEqual([]);
});

test("each command that the skill shows works, in its order, with real agents", async () => {
  const lab = await newLab({ agents: ["pi", "claude"] });
  const verdict = JSON.stringify({ verdict: "approve", summary: "Fine.", findings: [] });
  const scripts = [
    ["diff --git", `[[tool StructuredOutput ${verdict}]] [[say ${verdict}]]`],
    ["Where is the retry logic?", "[[say In retry.ts.]]"],
    ["Add a note.", "[[write note.txt first]] [[say Added.]]"],
    ["Keep the old names.", "[[say Kept.]]"],
    ["Cover the empty case too.", "[[write empty.txt second]] [[history]]"],
  ];
  lab.model.scriptFor = (message) => scripts.find(([cue]) => message.includes(cue))?.[1] ?? "";
  const words = {
    AGENT: "pi",
    REVIEWER: "claude",
    DEADLINE: new Date(Date.now() + 600_000).toISOString(),
    LEFT: "5m",
    TEST: "test -f note.txt",
    PACKET: lab.write(join(lab.dir, "packet.md"), "Add a note."),
    TASKS: lab.write(join(lab.dir, "tasks.md"), "## Note\nAdd a note."),
  };

  const printed = {};
  const told = Promise.withResolvers();
  for (const shown of COMMANDS) {
    const command = shown.replace(/\b[A-Z]{3,}\b/g, (word) => words[word]);
    if (shown.includes("PACKET")) lab.model.held = told.promise;
    const attempt = () => lab.spawn("sh", ["-c", command]).done;
    let result = await attempt();
    while (result.code === 75) result = await attempt();
    expect(result, command).toMatchObject({ code: 0 });
    if (shown.includes("--detach")) words[shown.includes(" batch ") ? "BATCH" : "RUN"] = result.stdout.trim();
    // The run is at work until it has been told.
    if (shown.includes(" tell ")) told.resolve();
    if (shown.includes(" apply ")) expect([lab.read("note.txt"), lab.read("empty.txt")]).toEqual(["first", "second"]);
    printed[shown.includes("BATCH") ? "batch" : shown.split(" ")[1]] = result.stdout;
  }

  expect(JSON.parse(printed.wait)).toMatchObject({
    bound: { deadline: words.DEADLINE },
    changes: [{ path: "note.txt" }],
    proof: { verdict: "proven" },
  });
  expect(JSON.parse(printed.run)).toMatchObject({ answer: "turns=3", bound: { deadline: words.DEADLINE } });
  expect(JSON.parse(printed.review)).toMatchObject({ agent: { id: "claude" }, review: { verdict: "approve" } });
  expect(JSON.parse(printed.batch)).toMatchObject({ deadline: words.DEADLINE, tasks: [{ state: "landed" }] });
  expect(lab.sh("git status --porcelain")).toBe("");
});

test("--skill lists, shows and exports that one skill", async () => {
  const lab = await newLab({ agents: [] });

  expect((await lab.errand(["--skill", "list"])).stdout).toMatch(/^errand\tHand a task[^\n]*\n$/);
  expect(JSON.parse((await lab.errand(["--skill", "list", "--json"])).stdout).skills).toMatchObject([{ id: "errand" }]);
  expect((await lab.errand(["--skill", "show", "errand"])).stdout).toBe(SKILL);
  lab.sh("errand --skill export errand | tar -xf -");
  expect(lab.read("errand/SKILL.md")).toBe(SKILL);
});

test("skillflag installs what --skill exports, and so does --skill install", async () => {
  const lab = await newLab({ agents: ["skillflag"] });
  lab.sh("errand --skill export errand | skillflag install --agent claude --scope user");
  lab.sh("errand --skill install errand --agent claude --scope repo");
  for (const folder of [lab.home, lab.workspace])
    expect(lab.read(join(folder, ".claude/skills/errand/SKILL.md"))).toBe(SKILL);
});

test("--skill install also knows OpenClaw, Hermes, pi and agy, and takes the user's scope by default", async () => {
  const lab = await newLab({ agents: [] });
  for (const [flags, folder, env] of [
    ["--agent openclaw", "../home/.openclaw"],
    ["--agent openclaw --scope repo", "."],
    ["--agent hermes --scope user", "../home/.hermes"],
    ["--agent hermes", "../profile", { HERMES_HOME: "../profile" }],
    ["--agent pi", "../home/.pi/agent"],
    ["--agent agy", "../home/.gemini/config"],
    ["--agent claude", "../home/.claude"],
  ]) {
    lab.sh(`errand --skill install errand ${flags}`, { env });
    expect(lab.read(`${folder}/skills/errand/SKILL.md`), flags).toBe(SKILL);
  }

  const edited = lab.write("../home/.hermes/skills/errand/SKILL.md", "mine");
  const install = (...flags) => lab.errand(["--skill", "install", ...flags], { keepStdinOpen: true });
  expect([(await install("--agent", "hermes")).code, lab.read(edited)]).toEqual([1, "mine"]);
  expect([(await install("--agent", "hermes", "--force")).code, lab.read(edited)]).toEqual([0, SKILL]);
  expect((await install("--agent", "nobody")).stderr).toContain("Unsupported agent: nobody");
});

test.for([[[]], [["export"]], [["export", "other"]], [["export", "../src"]], [["fetch"]]])(
  "--skill %j is wrong usage",
  async ([args]) => {
    const lab = await newLab({ agents: [] });
    const { code, stdout } = await lab.errand(["--skill", ...args, "--json"]);
    expect([code, JSON.parse(stdout).error.code]).toEqual([2, "usage"]);
  },
);

test.for(SKILL_INSTALLS)("`%s` finds the skill in a checkout, and set-up leaves that copy to it", async (command) => {
  const lab = await newLab({ agents: ["claude"] });
  bringNpm(lab);
  // These answer the questions that it would ask on a terminal.
  const answers = "--global -a claude-code -a codex -y";

  lab.sh(`${command} ${answers}`, { cwd: lab.root, env: { DISABLE_TELEMETRY: "1" } });

  expect((await lab.json(["setup", "claude"])).skill.change).toBe("unchanged");
  expect((await lab.json(["setup", "claude", "--remove"])).skill.change).toBe("kept");
  expect(lab.read(join(lab.home, ".claude/skills/errand/SKILL.md"))).toBe(SKILL);
});
