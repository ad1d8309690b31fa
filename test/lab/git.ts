import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";

/** What a script prints. */
export const sh = (cwd, script) => execFileSync("sh", ["-ec", script], { cwd, stdio: "pipe", encoding: "utf8" }).trim();

/**
 * A repository with the files `a`, `lines` and `sub/b` in one commit, in which `script` has run. For as long as
 * the test lasts, this process has the folder around it as its home, and keeps errand's state there.
 */
export function repository(script = "", format = "sha1") {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "errand-")));
  for (const [name, value] of Object.entries({ HOME: home, XDG_CONFIG_HOME: home, ERRAND_HOME: join(home, "state") }))
    vi.stubEnv(name, value);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true });
  });
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n");
  const root = join(home, "repository");
  mkdirSync(root);
  sh(root, `git init -q -b main --object-format=${format}; mkdir sub; echo a > a; echo b > sub/b; seq 20 > lines`);
  sh(root, `git add .; git commit -qm files; ${script}`);
  return root;
}

/** The tree of a repository's files after `script`, which is then taken back. */
export const treeAfter = (root, script) =>
  sh(root, `${script}; git add -A; git write-tree; git reset -q --hard`).split("\n").at(-1);
