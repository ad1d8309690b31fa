// Times finding a run's changes beside `git status`, and making a worktree beside `git worktree add`.
// Both sides start git from this process, as a keeper does.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { changesSince, takeSnapshot } from "../src/workspace/snapshot/snapshot.ts";
import { ensureWorktree } from "../src/workspace/worktree.ts";
import { interleave, report } from "./measure.ts";

const FILES = 100_000;
const ROUNDS = 5;

const dir = realpathSync(mkdtempSync(join(tmpdir(), "errand-bench-")));
try {
  console.log(`${FILES} files of 1 KB, one edited and one untracked; medians of ${ROUNDS} interleaved rounds\n`);
  await measure();
} finally {
  rmSync(dir, { recursive: true });
}

async function measure() {
  const root = join(dir, "repository");
  const git = (...args) => promisify(execFile)("git", args, { cwd: root });
  process.env.ERRAND_HOME = join(dir, "state");
  for (let n = 0; n < FILES; n++) {
    if (n % 100 === 0) mkdirSync(join(root, `folder${n / 100}`), { recursive: true });
    writeFileSync(join(root, `folder${Math.floor(n / 100)}`, `file${n}`), `line of file ${n}\n`.repeat(55));
  }
  // git reads a file again for as long as it is no older than the index.
  await sleep(1100);
  await git("init", "-q");
  await git("add", ".");
  await git("-c", "user.name=bench", "-c", "user.email=bench@localhost", "-c", "gc.auto=0", "commit", "-qm", "files");
  await git("repack", "-adq");
  for (const name of ["folder0/file0", "untracked"]) writeFileSync(join(root, name), "the user's\n");

  let serial = 0;
  const finding = await interleave(ROUNDS, {
    "git status": () => git("status"),
    "finding a run's changes": async () => {
      const folder = join(dir, `snapshot${serial++}`);
      await takeSnapshot(folder, { path: root, root, addDirs: [] });
      writeFileSync(join(root, "folder1/file100"), `the agent's ${serial}\n`);
      const { changes } = await changesSince(folder);
      if (changes?.length !== 1) throw new Error("The change was not found.");
    },
  });
  const making = await interleave(ROUNDS, {
    "git worktree add": () => git("worktree", "add", "-q", "--detach", join(dir, `plain${serial++}`)),
    "making a worktree": () =>
      ensureWorktree({ id: `session${serial++}`, cwd: root, scope: root, worktree: true }, { copies: [] }),
  });
  report({ ...finding, ...making }, [
    ["changes, against git status", finding["finding a run's changes"] / finding["git status"], 5],
    ["a worktree, against git worktree add", making["making a worktree"] / making["git worktree add"], 1.5],
  ]);
}
