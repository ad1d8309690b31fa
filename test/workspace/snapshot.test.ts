import { join } from "node:path";
import { expect, test } from "vitest";
import { changesSince, takeSnapshot } from "../../src/workspace/snapshot/snapshot.ts";
import { repository, sh } from "../lab/git.ts";

async function changesOf(root, script) {
  const folder = join(root, "../state/snapshot");
  await takeSnapshot(folder, { path: root, root, addDirs: [] });
  sh(root, script);
  return changesSince(folder);
}

test.for([
  ["a clean repository", "true"],
  ["a dirty one", "echo mine >> lines; echo staged > staged; git add staged; echo mine > untracked"],
  ["an index of version 4", "git update-index --index-version 4"],
  ["a split index", "git update-index --split-index"],
  ["an intent to add", "echo later > later; git add -N later"],
  ["a file that git assumes unchanged", "git update-index --assume-unchanged a"],
  ["no repository", "rm -rf .git"],
])("the changes in %s are the agent's alone", async ([, script]) => {
  const root = repository(script);

  expect(await changesOf(root, "echo more >> a; rm sub/b; seq 3 > new")).toEqual({
    changes: [
      { path: "a", status: "modified", added: 1, removed: 0 },
      { path: "new", status: "added", added: 3, removed: 0 },
      { path: "sub/b", status: "deleted", added: 0, removed: 1 },
    ],
    warnings: [],
  });
});

test("a snapshot writes nothing in the repository", async () => {
  const root = repository("echo mine > untracked");
  const state = () => sh(root, "find .git -type f | sort | xargs cksum");
  const before = state();
  await changesOf(root, "echo more >> a");

  expect(state()).toBe(before);
});

test("changes that git cannot read are unknown, not none", async () => {
  const root = repository();
  const blob = sh(root, "git rev-parse HEAD:a").replace(/^../, "$&/");

  expect(await changesOf(root, `echo more >> a; rm -f .git/objects/${blob}`)).toEqual({
    changes: null,
    warnings: [expect.stringMatching(/unknown.*content of: a\.$/)],
  });
});
