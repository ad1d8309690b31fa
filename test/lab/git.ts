import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

// Names of every length up to eight, so that each padding of an index entry occurs.
const FILES = "mkdir link; for name in a ab abc abcd abcde abcdef abcdefg abcdefgh link/z; do echo a > $name; done";

/** What a script prints, as bytes, with none of this user's git settings. */
export const sh = (cwd, script, input = "") =>
  execFileSync("sh", ["-ec", script], {
    cwd,
    env: { PATH: process.env.PATH },
    input: Buffer.from(input, "latin1"),
    stdio: "pipe",
    encoding: "latin1",
  }).trim();

/** A repository of one commit in which `script` has run. The folder around it lasts as long as the test. */
export function repository(script, format = "sha1") {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "errand-")));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const root = join(dir, "repository");
  mkdirSync(root);
  const setup = `git init -q -b main --object-format=${format}; git config user.name a; git config user.email a@example.com`;
  sh(root, `${setup}; ${FILES}; git add .; git commit -qm files; ${script}`);
  return root;
}
