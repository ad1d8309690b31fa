// errand reads a plain repository's files itself, to spare processes. Here git says whether it read them right.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { askGit, plainRepositoryAt } from "../../src/system/repository.ts";
import { plainIndex } from "../../src/workspace/index-file.ts";
import { Shadow } from "../../src/workspace/private-git-dir.ts";
import { repository } from "../lab/git.ts";

const isPlainIndex = (index, hashBytes) => plainIndex(index, hashBytes) !== undefined;
const indexOf = (root) => readFileSync(join(root, ".git/index"));

test.for(["true", "git checkout -qb topic/a-1; git commit -q --allow-empty -m more"])(
  "a plain repository is found as git finds it, after: %s",
  async (script) => {
    const root = repository(script);
    const answer = await askGit(root);

    expect(answer.head).toHaveLength(40);
    expect(plainRepositoryAt(root)).toEqual(answer);
  },
);

test.for([
  "git config core.bare true",
  "git config core.worktree /",
  "git config extensions.worktreeConfig true",
  "git pack-refs --all",
  "git checkout -q --orphan unborn",
  "git checkout -q --detach",
  "mv .git moved; echo 'gitdir: moved' > .git",
  "rm -r .git/objects",
])("any other repository is left to git: %s", (script) => {
  expect(plainRepositoryAt(repository(script))).toBeUndefined();
});

test("another user's repository is left to git, which may not trust it", (context) => {
  context.skip(process.geteuid() !== 0, "needs root, to give a folder away");

  expect(plainRepositoryAt(repository("chown 65534 .git"))).toBeUndefined();
});

test.for([
  ["true", true],
  ["git update-index --untracked-cache; git status", true],
  ["git -c index.threads=2 update-index --force-write-index", true],
  ["git update-index --assume-unchanged link/z", false],
  ["git update-index --skip-worktree link/z", false],
  ["git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),zz", false],
  ["git update-index --assume-unchanged link/z; git update-index --split-index", false],
  ["git update-index --index-version 4", false],
  ["echo a > new; git add --intent-to-add new", false],
  ["echo b > a; git stash; echo c > a; git commit -qam c; ! git stash pop", false],
])("after `%s`, whether the index is plain is %s", ([script, expected]) => {
  expect(isPlainIndex(indexOf(repository(script)), 20)).toBe(expected);
  expect(isPlainIndex(indexOf(repository(script, "sha256")), 32)).toBe(expected);
});

test("a damaged index is read without an error", async () => {
  const whole = indexOf(repository("true"));
  const answers = new Set();
  const damage = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { maxLength: 4 });
  await fc.assert(
    fc.property(damage, fc.option(fc.nat(whole.length), { nil: undefined, freq: 2 }), (edits, length) => {
      const index = Buffer.from(whole);
      for (const [at, byte] of edits) index[at] = byte;
      answers.add(isPlainIndex(index.subarray(0, length), 20));
    }),
    { seed: 20261225, numRuns: 2000 },
  );

  expect(answers).toEqual(new Set([true, false]));
});

test("a tree that git cannot read is an error, never an empty list of changes", async () => {
  const root = repository("true");
  const shadow = Shadow.create(join(root, "shadow"), root, await askGit(root));
  const [tree, missing] = [await shadow.writeTree(), "1".repeat(40)];

  await expect(shadow.compare(tree, missing)).rejects.toThrow("cannot read");
  await expect(shadow.compare(missing, tree)).rejects.toThrow("cannot read");
});
