import { expect, test } from "vitest";
import { batchLab } from "./helpers.ts";

async function reader() {
  const lab = await batchLab();
  const read = (content, name = "tasks.md") => lab.json(["batch", lab.write(`../${name}`, content), "--dry-run"]);
  return { lab, read };
}

const SECTIONS = `---
tags:
- not a task
---
# Backlog

Use tabs.

## Add the \`parser\`, at last

- a step, and no task
- **may-edit:** test/*.{js,ts}, \`fixtures/**\`

\`\`\`md
## Not a task
after: nothing
\`\`\`

## [x] Old work

## Écrire le lexer
After: Add the parser, at last
\`test: true && true\`

## Last
after: écrire-le-lexer, old-work
`;

test("sections, settings and code blocks are read as people write them, however the file was saved", async () => {
  const { lab, read } = await reader();
  const clean = await read(SECTIONS);

  expect(clean).toMatchObject({ branch: "errand/tasks", code: 0 });
  expect(clean.tasks).toMatchObject([
    { id: "add-the-parser-at-last", line: 9, after: [], test: null, mayEdit: ["test/*.{js,ts}", "fixtures/**"] },
    { id: "écrire-le-lexer", after: ["add-the-parser-at-last"], test: "true && true" },
    { id: "last", after: ["écrire-le-lexer"], agent: "agy" },
  ]);
  for (const saved of [
    `\ufeff${SECTIONS.replaceAll("\n", "\r\n")}`,
    SECTIONS.replaceAll("\n", "  \n").trimEnd(),
    SECTIONS.replace("## Last", "##Last").replaceAll("## ", "##\u00a0"),
  ])
    expect((await read(saved)).tasks).toEqual(clean.tasks);
  expect((await read(SECTIONS, "My list (2).md")).branch).toBe("errand/My-list-2");
  expect(lab.sh("git branch --format='%(refname)'")).toBe("refs/heads/main\n");
  expect(lab.turns()).toEqual([]);
});

test("a list's unticked items are tasks, and each agent gets the text above them and its own as written", async () => {
  const { lab } = await reader();
  const text =
    "Keep *it* <small>.\n\n- [x] Done already\n- [ ] test: cover $HOME\n  - nested\n  do: true\n\n### Docs\n\n1. Second\n   id: two\n   after: done-already\n\ndo: true\n";
  const { tasks } = await lab.json(["batch", lab.write("../tasks.md", text), "-j", "1"]);

  expect(tasks.map(({ id, after, state }) => [id, after, state])).toEqual([
    ["test-cover-home", [], "empty"],
    ["two", [], "empty"],
  ]);
  expect(lab.turns().map(({ message }) => message.slice(message.indexOf("Keep")))).toEqual([
    "Keep *it* <small>.\n\ntest: cover $HOME\n  - nested\n  do: true",
    "Keep *it* <small>.\n\n### Docs\n\nSecond\n   id: two\n   after: done-already\n\ndo: true",
  ]);
});

test("a mistake is refused by its line, before anything runs", async () => {
  const { lab, read } = await reader();
  const many = (count) =>
    Array.from({ length: count }, (_, at) => `- t${at}\n  after: t${at + 1}\n`)
      .join("")
      .replace(/.*\n$/, "");
  const cases = [
    ["## a\nafter: c\n## b\nafter: a\n## c\nafter: b\n", /line 4: .* circle: b after a after c after b/],
    ["- a\n  after: a\n", /line 2: .* circle/],
    ["## Fix it\n\n## fix  it!\n", /line 3: the id "fix-it" .*line 1/],
    ["## a\n\nafter: parsre\n", /line 3: there is no task "parsre"/],
    ["## a\nagent: cladue\n", /line 2: there is no agent "cladue"/],
    ["## a\nTest: make sure that it works.\n", /line 2: .*reads like a sentence/],
    ["## a\ntest: no-such-program\n", /line 2: .*no program no-such-program/],
    ["## 🎉\n", /line 1: .*no word in its title/],
    ["## a\n```\n## b\n", /line 2: this code block is never closed/],
    ["Only prose.\n", /has no tasks/],
    [Buffer.from("\ufeff## a\n", "utf16le"), /not UTF-8/],
    [many(1001), /line 2001: a batch takes 1,000 tasks/],
    [
      '[\n{"id": "a", "prompt": "x"},\n{"id": "b", "promt": "x"}\n]',
      /tasks.json, line 3: "prompt" is missing/,
      "tasks.json",
    ],
    ['[\n{"id": "a", "prompt": "x", "after": ["b"]}]', /line 2: there is no task "b"/, "tasks.json"],
    ['[\n{"id": "a" "prompt": "x"}]', /comma expected on line 2/, "tasks.json"],
  ];
  for (const [content, message, name] of cases) {
    const { code, error } = await lab.json(["batch", lab.write(`../${name ?? "tasks.md"}`, content)]);
    expect({ code, ...error }).toMatchObject({ code: "usage", message: expect.stringMatching(message) });
    expect(code).toBe(2);
  }

  expect((await read(many(1000))).tasks).toHaveLength(1000);
  expect(lab.sh("git branch --format='%(refname)'")).toBe("refs/heads/main\n");
  expect(lab.turns()).toEqual([]);
});

test("what would fail every task is refused in the evening", async () => {
  const lab = await batchLab();
  lab.tasks({ a: "do: touch a" });
  const refusal = async (...args) => (await lab.batch(...args)).error.message;

  expect(await refusal("--branch", "main")).toContain("is checked out in");
  expect(await refusal("--branch", "main/x")).toContain("beside the branch main");
  expect(await refusal("--base", "nowhere")).toContain('no commit "nowhere"');
  expect(await refusal("--fallback", "codex")).toContain("codex is not installed");
  expect(await refusal("--review")).toContain("needs a second agent");
  expect(await refusal("--pr")).toContain("no remote");
  lab.sh("git config commit.gpgSign true; git config gpg.program false");
  expect(await refusal()).toContain("could not make a commit");
  expect(lab.turns()).toEqual([]);
});
