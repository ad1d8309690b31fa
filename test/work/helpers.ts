import { obey } from "../lab/agy.ts";
import { agyLab } from "../lab/testing.ts";

/** Lists every file outside git's own folders, with its checksum. */
export const FILES = "find . -name .git -prune -o -type f -print | sort | xargs cksum";
/** Leaves the repository only the objects that its branches and its index have. */
export const PURGE = "git reflog expire --expire=all --all; git gc -q --prune=now";

/** A lab whose agent runs its prompt in a shell. `setup` runs after `a`, `lines` and `sub/b` are committed. */
export async function workLab(setup = "") {
  const lab = await agyLab(obey);
  lab.sh(`echo a > a; seq 20 > lines; mkdir sub; echo b > sub/b; git add -A; git commit -qm files; ${setup}`);
  const stored = (...parts) => [lab.env.ERRAND_HOME, ...parts].join("/");
  const prune = (...flags) => lab.json(["prune", "--older-than", "0", ...flags]);
  return Object.assign(lab, { stored, prune });
}
