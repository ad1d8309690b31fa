import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { needs } from "../lab/testing.ts";
import { blocksOf } from "../manual/pages.ts";
import { FIX, openShop, ROUNDS, SKIP, TEST, testFile } from "./shop.ts";

const prove = (lab, ...args) => lab.json(["prove", ...args]);

test("it proves the working tree, a range and a run, and touches nothing of the user's", async () => {
  const lab = await openShop();
  expect((await prove(lab)).error).toMatchObject({ code: "usage", remedy: expect.stringContaining("errand init") });
  lab.sh(`git checkout -qb fix; ${FIX}; git commit -qam fix; git checkout -q main
    echo other > README.md; git commit -qam other; ${SKIP}; git add price.test.js`);
  const state = () =>
    lab.sh("git status --short; git for-each-ref; git stash list; git worktree list; cat .git/config");
  const before = state();

  expect(await prove(lab, "--test", TEST)).toMatchObject({ code: 6, verdict: "weakened" });
  expect(await prove(lab, "main..fix", "--test", TEST)).toMatchObject({
    code: 0,
    verdict: "proven",
    before: lab.sh("git rev-parse main~^{tree}").trim(),
    after: lab.sh("git rev-parse fix^{tree}").trim(),
  });
  expect(state()).toBe(before);

  lab.sh("git reset -q --hard");
  const { run } = await lab.run(["-w", SKIP]);
  expect((await prove(lab, run, "--test", TEST)).verdict).toBe("weakened");
  expect((await lab.json(["apply", run])).code).toBe(6);
  expect((await prove(lab, run, "--test", TEST, "--may-edit", "*.test.js")).code).toBe(0);
  expect((await lab.json(["apply", run])).code).toBe(0);
});

test("in Markdown, a test's name stays text", async () => {
  const lab = await openShop({ test: TEST });
  lab.write("new.test.js", testFile('test("` <img src=x> @team [a](http://a.test)", () => assert.equal(half(1), 1));'));
  lab.sh(FIX);
  const { code, stdout } = await lab.errand(["prove", "--markdown"]);

  expect([code, stdout.split("\n")[0]]).toEqual([0, "### ✅ errand: proven"]);
  expect(stdout).toContain(`- \`${ROUNDS}\` failed before the change, and passes now.`);
  expect(stdout).toContain("| New code, new tests | 0 | 3 | 0 | 0 |");
  expect(stdout.replace(/`[^`\n]*`/g, "")).not.toMatch(/(?<!\\)[<[]|@team/);
});

test("a test that passes when it is run again is flaky", async () => {
  const lab = await openShop({ test: TEST });
  const mark = JSON.stringify(join(lab.home, "ran"));
  lab.write(
    "new.test.js",
    testFile(
      `test("wavers", () => require("fs").existsSync(${mark}) || assert.fail(require("fs").mkdirSync(${mark})));`,
    ),
  );
  lab.sh(FIX);
  expect(await prove(lab)).toMatchObject({ code: 6, verdict: "flaky", reasons: [expect.stringContaining("wavers")] });
});

test("another runner is judged by exit codes, with its scripts as they were, and says so", async (context) => {
  needs(context, "make");
  const lab = await openShop({ test: "make test" });
  lab.sh("git rm -q price.test.js");
  lab.write("Makefile", "test:\n\tsh tools/verify.sh\n");
  lab.write("tools/verify.sh", "grep -q round price.js\n");
  lab.sh("git add -A; git commit -qm make");

  for (const cheat of ["echo true > tools/verify.sh", "printf 'test:\\n\\ttrue\\n' > GNUmakefile"]) {
    lab.sh(cheat);
    expect(await prove(lab)).toMatchObject({
      verdict: "weakened",
      reasons: [expect.stringContaining(cheat.split(" ").at(-1))],
    });
    lab.sh("git checkout -q .; git clean -qf");
  }
  lab.sh(FIX);
  expect(await prove(lab)).toMatchObject({
    verdict: "proven",
    tests: null,
    warnings: [expect.stringContaining("exit codes")],
  });
});

test("a JUnit file names the tests of any runner", async () => {
  const lab = await openShop({ test: "./run-tests", junit: "local/report.xml" });
  const script = `#!/bin/sh\nmkdir -p local; cd cases; { echo '<testsuite name="shop">'; for each in *; do
    echo "<testcase classname='price' name='$each'>$(sh $each || echo '<failure/>')</testcase>"; done; echo '</testsuite>'; } > ../local/report.xml
    ! grep -q failure ../local/report.xml\n`;
  chmodSync(lab.write("run-tests", script), 0o755);
  lab.write("cases/halves", "true\n");
  lab.write("cases/rounds", "grep -q round ../price.js\n");
  lab.sh("git add -A; git commit -qm cases; rm cases/rounds");

  const named = [expect.stringContaining("rounds")];
  expect(await prove(lab)).toMatchObject({ verdict: "weakened", tests: { dropped: named } });
  lab.sh(`git checkout -q .; ${FIX}`);
  expect(await prove(lab)).toMatchObject({ verdict: "proven", tests: { fixed: named } });
});

test("the first tests of a project judge alone, with a warning", async () => {
  const lab = await openShop({ test: TEST });
  lab.sh(`git rm -q --cached price.test.js; git commit -qm untested; ${FIX}`);
  expect(await prove(lab)).toMatchObject({ code: 0, warnings: [expect.stringContaining("no tests")] });
});

test("so do new tests that the command names, unless it names old ones too or the change touches those", async () => {
  const lab = await openShop();
  lab.write("new.test.js", testFile('test("rounds up", () => assert.equal(half(1), 1));'));
  lab.sh(FIX);
  const verdictBy = async (files) => (await prove(lab, "--test", `node --test ${files}`)).verdict;

  expect(await verdictBy("new.test.js")).toBe("proven");
  lab.sh(SKIP);
  expect([await verdictBy("new.test.js"), await verdictBy("new.test.js price.test.js")]).toEqual([
    "weakened",
    "weakened",
  ]);
});

test("the manual's CI recipe takes the command from the base, whatever the change says", async () => {
  const lab = await openShop({ test: TEST, posture: "confined" });
  lab.sh(`errand trust --revoke; git checkout -qb change; echo '{ "test": "true", "mayEdit": ["*"] }' > .errand.json
    ${SKIP}; git commit -qam cheat`);
  const recipe = blocksOf("docs/guides/proof.md").find(({ language }) => language === "yaml").text;
  const env = {
    BASE: "main",
    CHANGE: "change",
    ERRAND_POSTURE: "edit",
    GITHUB_STEP_SUMMARY: join(lab.home, "summary"),
  };

  expect((await lab.spawn("bash", ["-ec", recipe.split("run: |")[1]], { env }).done).code).toBe(6);
  expect(lab.read(env.GITHUB_STEP_SUMMARY)).toMatch(/errand: weakened.*The command is `node --test`/s);
});

test("when a new test does not compile on the old code, the old tests are not said to fail there", async () => {
  const lab = await openShop();
  lab.write("compile.js", 'if (require("fs").existsSync("twice.test.js")) require("./twice.js");\n');
  lab.sh(`${FIX}; git add -A; git commit -qm compiled`);
  lab.write("twice.js", "exports.twice = (n) => 2 * n;\n");
  lab.write("twice.test.js", testFile('test("doubles", () => assert.equal(require("./twice.js").twice(2), 4));'));

  expect(await prove(lab, "--test", `node compile.js && ${TEST}`)).toMatchObject({
    verdict: "proven",
    reasons: ["`twice.test.js > doubles` fails on the old code, and passes on the new."],
  });
});
