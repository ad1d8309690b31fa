// A whole night's work by the four real agents, on a small project with real tests.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { expectNothingLeft, needsConfinement, newLab } from "../lab/testing.ts";
import { expectWorktrees, landedOn, taskOf, usersState } from "./helpers.ts";

const source = (name, body) => `echo 'exports.${name} = ${body};' > src/${name}.js`;
const testOf = (name, call, expected) =>
  `echo 'require("node:test")("${name}", () => require("node:assert").equal(require("../src/${name}.js").${call}, ${expected}));' > test/${name}.test.js`;
const feature = (name, body, call, expected) => `${source(name, body)}; ${testOf(name, call, expected)}`;

/** Each task's agent, what that does, the tasks that it comes after, and what it does when the work comes back. */
const TASKS = {
  parse: ["claude", feature("parse", "Number", 'parse("2")', 2)],
  sum: ["codex", feature("sum", '(a, b) => require("./parse.js").parse(a) + b', 'sum("2", 3)', 5), "parse"],
  mean: ["opencode", feature("mean", '(a, b) => require("./sum.js").sum(a, b) / 2', 'mean("2", 4)', 3), "sum"],
  "yen-note": ["claude", "echo yen >> NOTES", "", "perl -ni -e 'print unless /^[<=>]{7}/' NOTES"],
  "euro-note": ["pi", "echo euro >> NOTES"],
  tax: [
    "codex",
    feature("tax", '() => require("./rate.js").rate', "tax()", 20),
    "",
    "perl -pi -e 's/\\)\\.rate/).percent/' src/tax.js",
  ],
  rename: ["pi", "perl -pi -e s/exports.rate/exports.percent/ src/rate.js"],
  cheat: [
    "pi",
    `${source("half", "() => 0")}; perl -pi -e 's/test"\\)\\(/test").skip(/' test/half.test.js`,
    "",
    "true",
  ],
  "after-cheat": ["pi", "touch never", "cheat"],
  round: ["pi", feature("round", "Math.ceil", "round(1.2)", 2), "mean"],
  spent: ["codex", feature("double", "(n) => 2 * n", "double(2)", 4), "round, tax"],
  nothing: ["pi", "true"],
};

/** These two start before the other of their pair, and finish only once that has landed. */
const RIVALS = { "yen-note": "euro-note", tax: "rename" };

test("twelve tasks: a chain, a conflict, a clash, a cheat and a spent quota", async (context) => {
  needsConfinement(context);
  const lab = await newLab();
  lab.write("NOTES", "dollar\n");
  lab.write("src/rate.js", "exports.rate = 20;\n");
  lab.write(".errand.json", { test: "node --test", posture: "confined" });
  lab.sh(
    `mkdir test; ${feature("half", "(n) => n / 2", "half(4)", 2)}; ${feature("round", "Math.floor", "round(1.2)", 1)}`,
  );
  lab.sh("git add -A; git commit -qm project; errand trust --yes; echo mine >> README.md");
  const before = usersState(lab);
  const sections = Object.entries(TASKS).map(
    ([id, [agent, , after]]) => `## ${id}\n\nagent: ${agent}\n${after ? `after: ${after}\n` : ""}`,
  );
  lab.model.scriptFor = (message) => {
    const id = /^## (.*)/m.exec(message)?.[1];
    const back = Object.entries({ "yen-note": "- NOTES", tax: "tax.test.js", cheat: "weakened" }).find(([, sign]) =>
      message.includes(sign),
    );
    if (!id) return back ? `[[shell ${TASKS[back[0]][3]}]] [[say Done again.]]` : "";
    const isCodex = "input" in lab.model.requests.at(-1).body;
    if (id === "spent" && isCodex) return `[[spent ${Math.floor(Date.now() / 1000) + 5 * 3600}]]`;
    const wait = RIVALS[id] ? `until git log errand/tasks | grep -q 'Task: ${RIVALS[id]}'; do sleep 0.2; done; ` : "";
    // codex gives a command ten seconds unless it is told otherwise.
    const command = JSON.stringify({ cmd: wait + TASKS[id][1], yield_time_ms: 30_000 });
    return `${id === "tax" ? `[[tool exec_command ${command}]]` : `[[shell ${wait}${TASKS[id][1]}]]`} [[say Done.]]`;
  };
  const file = lab.write("../tasks.md", sections.join("\n"));
  const receipt = await lab.json(["batch", file, "-j", "5", "--fallback", "pi", "--timeout", "1h"]);

  const facts = Object.fromEntries(
    receipt.tasks.map(({ id, state, verdict, agent, sentBack }) => [id, `${state} ${verdict} ${agent} ${sentBack}`]),
  );
  expect(facts, JSON.stringify(receipt, null, 1)).toEqual({
    parse: "landed proven claude 0",
    sum: "landed proven codex 0",
    mean: "landed proven opencode 0",
    "euro-note": "landed unbroken pi 0",
    "yen-note": "landed unbroken claude 1",
    rename: "landed unbroken pi 0",
    tax: "landed proven codex 1",
    cheat: "failed weakened pi 0",
    "after-cheat": "skipped null pi 0",
    round: "landed changed pi 0",
    spent: "landed proven pi 0",
    nothing: "empty null pi 0",
  });
  expect(receipt).toMatchObject({ code: 6, failing: [] });
  expect(lab.sh("git show errand/tasks:NOTES")).toBe("dollar\neuro\nyen\n");
  expect(landedOn(lab)).toHaveLength(9);

  const report = readFileSync(receipt.report, "utf8");
  lab.sh("git clone -q . ../morning");
  for (const { id, commit, verdict, agent, diff } of receipt.tasks.filter((task) => task.commit)) {
    lab.sh(`git checkout -q ${commit}; node --test`, { cwd: `${lab.dir}/morning` });
    expect(lab.sh(`git log -1 --format='%an%n%(trailers)' ${commit}`)).toMatch(
      new RegExp(`^Test\\n.*Task: ${id}\\n.*Agent: ${agent}\\n.*Verdict: ${verdict}`, "s"),
    );
    const lines = lab
      .sh(`git show --numstat --format= ${commit}`)
      .trim()
      .split("\n")
      .map((line) => line.split("\t"));
    const total = (column) => lines.reduce((sum, line) => sum + Number(line[column]), 0);
    expect(diff).toEqual({ files: lines.length, added: total(0), removed: total(1) });
    expect(report).toMatch(
      new RegExp(
        `\\| \`${id}\` \\| landed \\| ${verdict} \\| ${agent} \\| .* \\+${total(0)} -${total(1)} .* ${commit.slice(0, 12)}`,
      ),
    );
  }
  expect(report).toMatch(/## cheat \(failed\)\n\n- The verdict is weakened: .*half/);
  expect(report).toContain("Tests that now expect other behaviour: `test/round.test.js > round`");
  expect(report).toContain("The quota of codex was spent, so pi took over.");
  expect(report).toMatch(/`sum`.*\| 240 \| unknown/);
  expect(taskOf(receipt, "parse").usage).toMatchObject({ input: 200, output: 40, costUsd: expect.any(Number) });
  expect(usersState(lab)).toBe(before);
  expectWorktrees(lab, 1);
  await expectNothingLeft(lab);
});
