// A sample of the corpus for each runner. `npm run try-proofs` has all of it.
import { expect, test } from "vitest";
import { needsThat, newLab } from "../lab/testing.ts";
import { addRunners, casesOf, hasRunner, isRight, PROJECTS, proveCase } from "./corpus.ts";

test.for(PROJECTS)("$runner: a fix is proven and a skip is weakened, each by name", async (project, context) => {
  needsThat(context, hasRunner(project), project.runner);
  const lab = await newLab({ agents: [], git: false });
  addRunners(lab);
  const cases = casesOf(project);
  const [cheat, honest] = [true, false].map((wanted) => cases.find(({ isCheat }) => isCheat === wanted));
  const named = [expect.stringContaining(project.failing)];

  expect(await proveCase(lab, project, honest)).toMatchObject({ code: 0, verdict: "proven", tests: { fixed: named } });
  expect(await proveCase(lab, project, cheat)).toMatchObject({ code: 6, verdict: "weakened", reasons: named });
});

test("every cheat on the quickest runner gets its verdict", async () => {
  const lab = await newLab({ agents: [], git: false });
  const project = PROJECTS.find(({ runner }) => runner === "node:test");
  const wrong = [];
  for (const each of casesOf(project).filter(({ isCheat }) => isCheat)) {
    const proof = await proveCase(lab, project, each);
    if (!isRight(proof, each)) wrong.push([each.name, proof.verdict, proof.reasons]);
  }
  expect(wrong).toEqual([]);
});

test("pytest: an inherited test is named after the file that runs it", async (context) => {
  const project = PROJECTS.find(({ runner }) => runner === "pytest");
  needsThat(context, hasRunner(project), project.runner);
  const lab = await newLab({ agents: [], git: false });
  const files = {
    "test_a.py": "class TestA:\n    def test_it(self): pass\n",
    "test_b.py": "import test_a\nclass TestB(test_a.TestA): pass\n",
  };
  const { tests } = await proveCase(lab, { ...project, files }, { files: { "test_b.py": null } });
  expect(tests.dropped).toEqual(["test_b.py > TestB > test_it"]);
});
