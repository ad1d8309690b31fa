import { expect, test } from "vitest";
import { usersState } from "../batch/helpers.ts";
import { obey } from "../lab/agy.ts";
import { agyLab, needs } from "../lab/testing.ts";
import { FIX, openShop, SKIP } from "../proof/shop.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

test("`apply --branch` commits the agent's change alone, signed as the user, and a follow-up adds to it", async (context) => {
  needs(context, "ssh-keygen");
  const lab = await agyLab(obey);
  lab.write("a.txt", LINES);
  lab.sh(`git add -A; git commit -qm lines; perl -pi -e s/1/mine/ a.txt; echo private > notes
    ssh-keygen -q -t ed25519 -N "" -f ../key; echo "test@example.com $(cat ../key.pub)" > ../signers
    git config gpg.format ssh; git config user.signingKey ${lab.dir}/key; git config commit.gpgSign true
    git config gpg.ssh.allowedSignersFile ${lab.dir}/signers`);
  const before = usersState(lab);
  const { run } = await lab.run(["-w", "Spell out é\n\nperl -pi -e s/9/nine/ a.txt"]);

  expect((await lab.json(["apply", run, "--branch", "main"])).error.message).toContain("is checked out");
  const applied = await lab.json(["apply", run, "--branch", "topic"]);
  expect(applied).toMatchObject({
    branch: "topic",
    commit: lab.sh("git rev-parse topic").trim(),
    changes: [{ path: "a.txt", added: 1 }],
  });
  expect(lab.sh("git log --format='%G? %an <%ce>%n%B' main..topic")).toBe(
    `G Test <test@example.com>\nSpell out é\n\nperl -pi -e s/9/nine/ a.txt\n\nErrand-Agent: agy\nErrand-Run: ${run}\nErrand-Verdict: unproved\n\n`,
  );
  expect(lab.sh("git ls-tree --name-only topic; git show topic:a.txt")).toBe(
    `README.md\na.txt\n${LINES.replace("9", "nine")}`,
  );
  expect(lab.sh("git cat-file --batch-all-objects --batch")).not.toMatch(/mine|private/);
  expect(await lab.json(["apply", run, "--branch", "topic"])).toMatchObject({ commit: null, code: 0 });

  await lab.run(["-s", run, "perl -pi -e s/nine/NINE/ a.txt"]);
  expect((await lab.json(["apply", "last", "--branch", "topic"])).changes).toMatchObject([{ added: 1, removed: 1 }]);
  expect(usersState(lab)).toBe(before);
  expect((await lab.json(["prune", "--applied"])).sessions).toHaveLength(1);
  lab.sh("git fsck --full; git show topic:a.txt | grep NINE");
});

test("work that needs the user's uncommitted files is not committed, and nor is a copy of an ignored one", async () => {
  const lab = await agyLab(obey);
  lab.sh(
    "echo .env > .gitignore; echo .env > .worktreeinclude; git add -A; git commit -qm ignore; echo key > .env; echo draft > draft",
  );
  const refusal = async (task) =>
    (await lab.json(["apply", (await lab.run(["-w", task])).run, "--branch", "topic"])).error;

  expect(await refusal("echo more >> draft")).toMatchObject({ code: "conflict", files: ["draft"] });
  expect(await refusal("rm .gitignore")).toMatchObject({ code: "conflict", files: [".env"] });
  expect(lab.sh("git branch --list topic")).toBe("");
});

test("the commit's verdict is that of its own tree", async () => {
  const lab = await openShop({ test: "node --test" });
  const cheat = await lab.run(["-w", SKIP]);
  expect(await lab.json(["apply", cheat.run, "--branch", "cheat"])).toMatchObject({
    code: 6,
    error: { code: "check_failed" },
  });
  await lab.json(["apply", cheat.run, "--branch", "cheat", "--force"]);
  expect(lab.sh("git log -1 cheat")).toContain("Errand-Verdict: weakened");

  // It passes only with the user's uncommitted fix.
  lab.sh(FIX);
  const other = await lab.run(["-w", "touch other"]);
  expect([other.proof.verdict, (await lab.json(["apply", other.run, "--branch", "topic"])).code]).toEqual([
    "unbroken",
    6,
  ]);
});

test("a file with a filter is committed as git stores it", async (context) => {
  needs(context, "git-crypt");
  const lab = await agyLab(obey);
  lab.write(".gitattributes", "*.key filter=git-crypt\n");
  lab.write("a.key", LINES);
  lab.sh("git-crypt init; git add -A; git commit -qm keys");
  const [one, two] = [
    await lab.run(["-w", "perl -pi -e s/1/canary/ a.key; echo canary >b.key"]),
    await lab.run(["-w", "perl -pi -e s/9/nine/ a.key"]),
  ];
  for (const { run } of [one, two]) expect((await lab.json(["apply", run, "--branch", "topic"])).code).toBe(0);

  expect(lab.sh("git cat-file --batch-all-objects --batch")).not.toMatch(/canary$/m);
  expect(lab.sh("git switch -q topic; cat a.key b.key")).toBe(
    `${LINES.replace("1", "canary").replace("9", "nine")}canary\n`,
  );
});

test("a batch's tasks and proofs have the files of a submodule, and its commits keep that as it is", async () => {
  const lab = await agyLab(obey);
  lab.sh(`git init -q ../lib; cd ../lib; echo inner > inner; git add .; git commit -qm lib; cd ../work
    git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm submodule; echo dirty > lib/inner`);
  const tasks = [
    { id: "reads", prompt: "cp lib/inner copy" },
    { id: "writes", prompt: "echo x > lib/inner2" },
  ];
  const receipt = await lab.json(["batch", lab.write("../tasks.json", tasks), "--test", "grep inner lib/inner"]);

  expect(receipt.tasks).toMatchObject([
    { state: "landed" },
    { state: "failed", reason: expect.stringContaining("submodule") },
  ]);
  expect(lab.sh("git diff --name-only main errand/tasks; git show errand/tasks:copy")).toBe("copy\ninner\n");
});
