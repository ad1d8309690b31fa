import { expect, test } from "vitest";
import { repositoryAt } from "../../src/system/repository.ts";
import { merge } from "../../src/workspace/merge.ts";
import { withPrivateGitDir } from "../../src/workspace/private-git-dir.ts";
import { repository, sh, treeAfter } from "../lab/git.ts";

async function merged(root, ours, theirs) {
  const trees = ["true", ours, theirs].map((script) => treeAfter(root, script));
  const state = () => sh(root, "git count-objects -v; git for-each-ref; git status --porcelain");
  const before = state();
  const source = { root, repository: await repositoryAt(root) };
  const result = await withPrivateGitDir(source, (git) => merge(git, ...trees));
  expect(state()).toBe(before);
  return result;
}

test.for([
  ["two lines of one file", "sed -i s/^3$/three/ lines", "sed -i s/^15$/fifteen/ lines"],
  ["a new file and a deleted one", "echo new > new", "rm a"],
  ["one side alone", "true", "echo more >> a"],
])("%s merge into a tree with both", async ([, ours, theirs]) => {
  const root = repository();

  expect(await merged(root, ours, theirs)).toEqual({ tree: treeAfter(root, `${ours}; ${theirs}`) });
});

test("an edit follows a file that the other side renamed", async () => {
  const root = repository();

  expect(await merged(root, "mv lines moved", "echo 21 >> lines")).toEqual({
    tree: treeAfter(root, "mv lines moved; echo 21 >> moved"),
  });
});

test("a conflict names its files, and no merge driver of the repository's is run", async () => {
  const root = repository("echo 'a merge=mine' > .gitattributes; git add .; git commit -qm driver");
  sh(root, "git config merge.mine.driver true");

  expect(await merged(root, "echo ours > a; echo x >> lines", "echo theirs > a")).toEqual({ conflicts: ["a"] });
});
