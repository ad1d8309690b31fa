// macOS is not at hand, so this holds only the profile's text and variables to what its users have reported.
import { mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { confine } from "../../src/sandbox/sandbox.ts";
import { repository } from "../lab/git.ts";

test("on macOS the temporary folder has room for a socket, claude is told of it, and a worktree's parents can be listed", () => {
  const state = join(dirname(repository()), "state");
  const worktree = join(state, "worktrees/12345678");
  mkdirSync(worktree, { recursive: true });
  const policy = {
    program: "sandbox-exec",
    strict: true,
    writable: [worktree],
    readOnly: [],
    hidden: [state],
    replaced: [],
  };
  const { argv, env } = confine(policy, join(state, "sessions/12345678/keepers/12345678/scratch"), {});
  onTestFinished(() => rmSync(env.TMPDIR, { recursive: true }));
  const profile = argv
    .at(-1)
    .replace(/\(param "(\w+)"\)/g, (_, name) => argv.find((arg) => arg.startsWith(`${name}=`)).split("=")[1]);
  const afterHiding = profile.slice(profile.indexOf(`(deny file-read-data file-write* (subpath ${state}))`));

  expect([env.TMPDIR.length < 45, env.CLAUDE_CODE_TMPDIR]).toEqual([true, env.TMPDIR]);
  expect(afterHiding).toContain(
    `(allow file-read-data (subpath ${worktree})(literal ${state}/worktrees)(literal ${state})`,
  );
  expect(profile).toMatch(
    /\(allow network-outbound \(remote unix-socket \(subpath (\/private)?\/tmp\/errand-\d+-\w{16}\)/,
  );
});
