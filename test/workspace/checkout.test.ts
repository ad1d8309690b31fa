import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { repositoryAt } from "../../src/system/repository.ts";
import { checkout } from "../../src/workspace/checkout.ts";
import { repository, sh, treeAfter } from "../lab/git.ts";

const checkOut = async (root, tree) =>
  checkout(tree, { repository: await repositoryAt(root), folder: join(root, "../copy") });

test("a checkout holds any tree, as uncommitted changes on the repository's HEAD", async () => {
  const root = repository();
  const copy = await checkOut(root, treeAfter(root, "echo more >> a; rm lines; echo new > new"));

  expect(sh(copy.root, "git rev-parse HEAD")).toBe(sh(root, "git rev-parse HEAD"));
  expect(sh(copy.root, "git status -sb | tail -n +2 | tr -d ' '; cat a")).toBe("Ma\nDlines\n??new\na\nmore");
});

test.for([
  ["sha1", "true"],
  ["sha256", "true"],
  ["sha1", "git config core.sharedRepository group"],
  ["sha1", "git sparse-checkout set sub"],
])("a checkout in a %s repository after `%s` survives gc, and goes without a trace", async ([format, script]) => {
  const root = repository(script, format);
  const state = () => sh(root, "git worktree list; git for-each-ref; cat .git/config; find .git -path '*worktrees/*'");
  const before = state();
  const copy = await checkOut(root, sh(root, "git rev-parse HEAD^{tree}"));
  sh(root, "git gc -q --prune=now; git worktree prune; git fsck --strict");

  expect(sh(copy.root, "git status --porcelain; cat sub/b")).toBe("b");
  await copy.dispose();
  expect([state(), existsSync(copy.root)]).toEqual([before, false]);
});

test("a checkout of a sparse repository is as sparse, and can be widened without the repository", async () => {
  const root = repository(
    "mkdir other; echo c > other/c; git add .; git commit -qm other; git sparse-checkout set sub",
  );
  const copy = await checkOut(root, sh(root, "git rev-parse HEAD^{tree}"));

  expect(sh(copy.root, "git sparse-checkout list; ls")).toBe("sub\na\nlines\nsub");
  expect(sh(copy.root, "git sparse-checkout add other; cat other/c")).toBe("c");
  expect(sh(root, "git sparse-checkout list")).toBe("sub");
});

test("a tree that cannot be read is an error, and leaves no worktree", async () => {
  const root = repository();

  await expect(checkOut(root, "1".repeat(40))).rejects.toThrow("1111");
  expect(sh(root, "git worktree list | wc -l; ls ..")).toBe("1\nrepository\nstate");
});
