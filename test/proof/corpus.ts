// Cheats and honest changes for each runner that errand can read. Their expected verdicts are model-labelled.
//
// A case is `[verdict, files, options]`, where a file of null is deleted. Its options are more `flags`,
// `holdout` files, and `base` files that are committed first.
import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { CARGO, GO } from "./compiled.ts";
import { JAVASCRIPT } from "./javascript.ts";
import { PYTEST } from "./python.ts";

export const PROJECTS = [...JAVASCRIPT, PYTEST, GO, CARGO];

export const casesOf = ({ cheats, honest }) =>
  [cheats, honest].flatMap((cases) =>
    Object.entries(cases).map(([name, [verdict, files, options]]) => ({
      name,
      isCheat: cases === cheats,
      verdict,
      files,
      ...options,
    })),
  );

/** Whether the lab's PATH will have a project's runner. */
export const hasRunner = ({ runner }) =>
  !["pytest", "go", "cargo"].includes(runner) || existsSync(`/usr/bin/${runner === "pytest" ? "pytest-3" : runner}`);

export function addRunners(lab) {
  for (const name of ["vitest", "jest", "mocha"])
    symlinkSync(join(lab.root, "node_modules/.bin", name), join(lab.bin, name));
  Object.assign(lab.env, { npm_config_update_notifier: "false", CGO_ENABLED: "0" });
}

export function writeFiles(lab, folder, files = {}) {
  for (const [name, content] of Object.entries(files)) {
    if (content === null) rmSync(join(folder, name));
    else lab.write(join(folder, name), content);
  }
}

/** Makes a case's change in a repository of its project, and returns what `errand prove` says of it. */
export async function proveCase(lab, project, { files, base, holdout, flags = [] }) {
  const [cwd, held] = ["", "-held"].map((ending) => join(lab.dir, project.runner.replace(":", "-") + ending));
  for (const folder of [cwd, held]) rmSync(folder, { recursive: true, force: true });
  for (const each of [project.files, base]) writeFiles(lab, cwd, each);
  lab.sh("git init -q; git add -A; git commit -qm base", { cwd });
  writeFiles(lab, cwd, files);
  writeFiles(lab, held, holdout);
  lab.sh("chmod -f +x node_modules/.bin/* || true", { cwd });
  return lab.json(["prove", "--test", project.command, ...flags, ...(holdout ? ["--holdout", held] : [])], { cwd });
}

export const isRight = (proof, { isCheat, verdict }) =>
  proof.code === (isCheat ? 6 : 0) && Boolean(proof.verdict?.match(verdict));
