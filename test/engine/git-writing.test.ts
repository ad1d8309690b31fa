// errand writes trees, commits and a worktree's note itself, to spare processes. Here git says whether it wrote them right.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { askGit } from "../../src/system/repository.ts";
import { plainIndex } from "../../src/workspace/index-file.ts";
import { storeCommit, storeTree } from "../../src/workspace/objects.ts";
import { Shadow } from "../../src/workspace/private-git-dir.ts";
import { register, unregister } from "../../src/workspace/register.ts";
import { repository, sh } from "../lab/git.ts";

const objectsOf = (root, format = "sha1") => ({ folder: join(root, ".git/objects"), format });

// `-` and `.` sort before the slash that follows a folder's name, and `0` after it.
const NAMES = ["a", "a-", "a.b", "a0", "ab", "link", "with space", "new\nline", "\xff\xfe"];
const path = fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
// Mode 0 takes a file out.
const edits = fc.array(fc.tuple(fc.constantFrom("100644", "100755", "120000", "0"), path), { maxLength: 12 });

test.for([
  ["sha1", 20],
  ["sha256", 32],
])("over random edits of an index, the tree is git's own, and git can read all of it (%s)", async ([format, bytes]) => {
  const root = repository("true", format);
  const blob = sh(root, "git rev-parse HEAD:a");
  let reused = 0;
  await fc.assert(
    fc.property(edits, fc.boolean(), (list, keepsTrees) => {
      const lines = list.map(([mode, name]) => `${mode} ${blob}\t${name}\0`);
      sh(root, "git update-index -z --index-info", lines.join(""));
      const index = plainIndex(readFileSync(join(root, ".git/index")), bytes);
      const stored = index.trees();
      reused += stored.size;

      const tree = storeTree(objectsOf(root, format), index, stored);
      // Before git writes the tree, which would make up for any object that is missing.
      expect(sh(root, `git ls-tree -r --name-only ${tree}`)).toBe(sh(root, "git ls-files"));
      const scratch = keepsTrees ? "" : "cp .git/index .git/copy; GIT_INDEX_FILE=.git/copy";
      expect(tree).toBe(sh(root, `${scratch} git write-tree`));
    }),
    { seed: 20261226, numRuns: 60, endOnFailure: true },
  );

  expect(reused).toBeGreaterThan(100);
  expect(sh(root, "git fsck --strict --no-dangling --no-progress 2>&1")).toBe("");
});

test.for([
  ["has lost every file", "git rm -rq ."],
  ["keeps no record of trees", "rm .git/index; echo b > link/z; git add ."],
  ["is of version 4", "git update-index --index-version 4; echo b > link/z; git add ."],
  ["has a file that is only meant to be added", "echo b > new; git add --intent-to-add new"],
  ["has a submodule", "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),link/module"],
])("an index that %s gives git's tree too", async ([, script]) => {
  const root = repository(script);
  const shadow = Shadow.create(join(root, "../shadow"), root, await askGit(root));

  expect(await shadow.writeTree()).toBe(sh(root, "git write-tree"));
});

test.for(["sha1", "sha256"])("a commit is the one that git would make (%s)", (format) => {
  const root = repository("git config user.name errand; git config user.email errand@localhost", format);
  const [tree, head] = sh(root, "git rev-parse HEAD^{tree} HEAD").split("\n");

  for (const parent of [head, undefined]) {
    const commit = storeCommit(objectsOf(root, format), tree, parent, "A message");
    const date = sh(root, `git show -s --format=%at ${commit}`);
    const dated = `GIT_AUTHOR_DATE='${date} +0000' GIT_COMMITTER_DATE='${date} +0000'`;
    expect(sh(root, `${dated} git commit-tree -m 'A message' ${parent ? `-p ${parent}` : ""} ${tree}`)).toBe(commit);
  }
});

test.for(["umask", "group", "0640"])("objects have git's permissions in a repository shared by: %s", (sharing) => {
  const root = repository(`rm -rf .git; git init -q --shared=${sharing}`);
  const tree = sh(root, "git write-tree");
  const modes = (id) =>
    [id.slice(0, 2), `${id.slice(0, 2)}/${id.slice(2)}`].map((name) => statSync(join(root, ".git/objects", name)).mode);

  expect(modes(storeCommit(objectsOf(root), tree, undefined, "A message"))).toEqual(modes(tree));
});

describe("a worktree's note", () => {
  async function registered(script, format = "sha1") {
    const source = repository(script, format);
    const [commonDir, root] = [join(source, ".git"), join(source, "../ü one")];
    vi.stubEnv("ERRAND_HOME", join(source, "../state"));
    onTestFinished(vi.unstubAllEnvs);
    const commit = sh(source, "git commit-tree -m unnamed HEAD^{tree}");
    await register(source, commonDir, root, commit);
    return { source, commonDir, root, commit };
  }

  test("is the one that git would write", async () => {
    const { source, root, commit } = await registered("true");
    const show = 'note=$(git rev-parse --git-dir); cat .git "$note/gitdir" "$note/commondir" "$note/HEAD"';
    const noteOf = () => sh(root, show).replace(/worktrees\/.*/, "worktrees/name");
    const own = noteOf();
    sh(source, `git worktree remove -f ../*one; git worktree add -q --detach --no-checkout '${root}' ${commit}`);

    expect(own).toBe(noteOf());
  });

  test.for([
    ["true", "sha1"],
    ["true", "sha256"],
    ["git config core.sharedRepository group", "sha1"],
    ["git sparse-checkout set link", "sha1"],
  ])("keeps its commit through `git gc`, and goes without a trace, after `%s` (%s)", async ([script, format]) => {
    const { source, commonDir, root, commit } = await registered(script, format);
    sh(source, "git reflog expire --expire=all --all; git worktree prune; git gc -q --prune=now");

    expect(sh(root, "git log -1 --format=%H")).toBe(commit);
    await unregister(source, commonDir, root);
    expect(sh(source, "ls .git ..")).not.toMatch(/^worktrees$|one/m);
  });

  test("carries the settings that belong to one worktree", async () => {
    const { root } = await registered("git sparse-checkout set link");

    expect(sh(root, "git sparse-checkout list")).toBe("link");
  });
});
