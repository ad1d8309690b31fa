import { expect, test } from "vitest";
import { batchLab, TEST } from "../batch/helpers.ts";

/** The agent and the user change the same line, and the user commits another file. */
async function clash(redo, ...flags) {
  const lab = await batchLab();
  const { run } = await lab.run(["-w", ...flags, `do: perl -pi -e s/two/theirs/ lib.txt; touch new\nredo: ${redo}`]);
  lab.sh("echo later > later; git add later; git commit -qm later; perl -pi -e s/two/mine/ lib.txt");
  return { lab, run };
}

test("a conflict names its files; `--markers` leaves it to the user, and `undo` takes that back", async () => {
  const { lab, run } = await clash("true");
  expect(await lab.json(["apply", run])).toMatchObject({ code: 1, error: { code: "conflict", files: ["lib.txt"] } });

  expect(await lab.json(["apply", run, "--markers"])).toMatchObject({
    code: 1,
    conflicts: ["lib.txt"],
    changes: { length: 2 },
  });
  expect(lab.read("lib.txt")).toBe("one\n<<<<<<< current\nmine\n=======\ntheirs\n>>>>>>> agent\nthree\n");

  await lab.json(["undo", run]);
  expect([lab.read("lib.txt"), lab.exists("new")]).toEqual(["one\nmine\nthree\n", false]);
  expect((await lab.json(["diff", run])).changes).toHaveLength(2);
});

test("`--resolve` has the author's conversation settle it on the user's present tree, and proves it again", async () => {
  const { lab, run } = await clash(
    "git log -1 --format=%s; perl -ni -e 'print unless /^[<=>]{7}/' lib.txt",
    "--test",
    TEST,
  );
  const applied = await lab.json(["apply", run, "--resolve"]);
  const [first, second] = [await lab.json(["show", run]), await lab.json(["show", applied.resolvedBy])];

  expect(applied).toMatchObject({ code: 0, run, changes: [{ path: "lib.txt" }, { path: "new" }] });
  expect(second).toMatchObject({
    conversation: first.conversation,
    answer: "later\n",
    proof: { passed: true },
    changes: [{ path: "lib.txt" }],
  });
  expect(lab.turns().at(-1).message).toContain("- lib.txt");
  expect(lab.read("lib.txt")).toBe("one\nmine\ntheirs\nthree\n");
  await lab.json(["undo", run]);
  expect(lab.sh("git status --porcelain; cat lib.txt")).toBe(" M lib.txt\none\nmine\nthree\n");
});

test("markers that the author leaves are not applied", async () => {
  const { lab, run } = await clash("true");
  for (const flags of [["--resolve"], []])
    expect((await lab.json(["apply", run, ...flags])).error).toMatchObject({
      files: ["lib.txt"],
      message: expect.stringContaining("left conflict markers"),
    });
  expect(lab.read("lib.txt")).toBe("one\nmine\nthree\n");
});

test("`--resolve` also sends back work that merges cleanly and then fails", async () => {
  const lab = await batchLab();
  const { run } = await lab.run(["-w", "--test", TEST, "do: touch right\nredo: mv right centre"]);
  lab.write("left", "");

  expect(await lab.json(["apply", run, "--resolve"])).toMatchObject({ code: 0, changes: [{ path: "centre" }] });
});

test.for([
  ["rebases", "git add -A; git commit -qm mine; git rebase -q main"],
  ["merges", "git merge -q main"],
  ["only moves its HEAD", "git reset -q main"],
])("an agent that %s is not credited with the user's commits", async ([, update]) => {
  const lab = await batchLab();
  await lab.run(["-w", "-s", "work", "--test", "test ! -e later", "do: echo a > first"]);
  lab.sh("echo later > other; echo four >> lib.txt; git add -A; git commit -qm later");
  const receipt = await lab.run(["-s", "work", `do: echo b > second; ${update}`]);
  const paths = ({ changes }) => changes.map(({ path }) => path);

  expect([receipt.outcome, paths(receipt)]).toEqual(["completed", ["second"]]);
  expect(receipt.proof.reasons.join()).toContain("changes to first, second from");
  expect(paths(await lab.json(["apply", "work"]))).toEqual(["first", "second"]);
  expect(lab.sh("git status --porcelain")).toBe("?? first\n?? second\n");
});
