// Times a second ready worktree beside `cp -a` of its dependencies, and a confined run beside an ordinary one.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { ensureWorktree, workspaceOf } from "../src/workspace/worktree.ts";
import { interleave, report } from "./measure.ts";
import { withPeers } from "./peers.ts";

const [PACKAGES, FILES_EACH] = [1000, 30];
const MOST_ADDED_MS = 300;

const dir = realpathSync(mkdtempSync(join(tmpdir(), "errand-bench-")));
try {
  await worktrees();
} finally {
  rmSync(dir, { recursive: true });
  delete process.env.ERRAND_HOME;
}
await withPeers([], ["claude"], confinement);

async function worktrees() {
  const root = join(dir, "repository");
  const modules = join(root, "node_modules");
  const run = (program, ...args) => promisify(execFile)(program, args, { cwd: root });
  process.env.ERRAND_HOME = join(dir, "state");
  for (let n = 0; n < PACKAGES * FILES_EACH; n++) {
    const folder = join(modules, `package${n % PACKAGES}`, ["", "lib", "lib/parts"][Math.floor(n / PACKAGES) % 3]);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file${n}.js`), `// line of file ${n}\n`.repeat(200));
  }
  await run(
    "sh",
    "-ec",
    "for n in $(seq 200); do echo $n > file$n; done; echo node_modules > .gitignore; git init -q; git add .",
  );
  await run("git", "-c", "user.name=bench", "-c", "user.email=bench@localhost", "commit", "-qm", "files");

  let serial = 0;
  const worktree = (preparation) => async () => {
    const session = { id: `session${serial++}`, cwd: root, scope: root, worktree: true };
    await ensureWorktree(session, preparation(workspaceOf(session).root));
  };
  const ms = await interleave(
    7,
    {
      "cp -a": () => run("cp", "-a", modules, join(dir, `copy${serial++}`)),
      // The first round, which is not counted, runs the set-up.
      "a second ready worktree": worktree((copy) => ({
        copies: [],
        setup: {
          command: "install",
          run: async () => cpSync(modules, join(copy, "node_modules"), { recursive: true }),
          onReuse() {},
        },
      })),
      "a worktree with a copy of the user's dependencies": worktree(() => ({ copies: ["node_modules"] })),
    },
    // Or each would wait for the disk to take what the last one wrote.
    () => run("sync"),
  );
  console.log(`${PACKAGES * FILES_EACH} dependency files of 4 KB; medians of 7 interleaved rounds\n`);
  report(ms, [
    ["a second ready worktree, against cp -a", ms["a second ready worktree"] / ms["cp -a"], 1.2],
    ["a copy of the user's, against cp -a", ms["a worktree with a copy of the user's dependencies"] / ms["cp -a"]],
  ]);
}

async function confinement(lab, { errand }) {
  const under = (posture) => async () => {
    const { code, stderr } = await lab.spawn(errand, [
      "run",
      "-a",
      "claude",
      "--posture",
      posture,
      "--check",
      "true",
      "hello",
    ]).done;
    if (code !== 0) throw new Error(stderr);
  };
  const ms = await interleave(21, {
    "claude and a check, edit": under("edit"),
    "claude and a check, confined": under("confined"),
  });
  const added = ms["claude and a check, confined"] - ms["claude and a check, edit"];
  console.log("\nMedians of 21 interleaved rounds\n");
  report({ ...ms, "added by confined": added }, [[`that, against ${MOST_ADDED_MS} ms`, added / MOST_ADDED_MS, 1]]);
}
