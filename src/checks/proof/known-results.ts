import { copyFileSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Criteria } from "../../core/proof.ts";
import { layout } from "../../store/layout.ts";
import { readIfWhole } from "../../store/records.ts";
import { listFolder, makeFolder, removeForeign, replace } from "../../system/files.ts";
import { digest, newId } from "../../system/ids.ts";
import type { Conditions, Suite } from "./suite.ts";

// A tree's result stands in for a run of it as the old code. The new code is always run.

/** The machine changes too, in ways that no key can hold. */
const FRESH_MS = 86_400_000;

export function knownResult(tree: string, criteria: Criteria, conditions: Conditions): Suite | undefined {
  const folder = folderOf(tree, criteria, conditions);
  const known = isFresh(folder) ? readIfWhole<Suite>(join(folder, "suite.json"), { ending: "string" }) : undefined;
  if (!known || !existsSync(join(folder, "log"))) return undefined;
  const log = join(conditions.logs, `before-${newId()}.log`);
  makeFolder(conditions.logs);
  copyFileSync(join(folder, "log"), log);
  return { ...known, name: "before", log };
}

export function rememberResult(tree: string, criteria: Criteria, conditions: Conditions, suite: Suite): void {
  for (const old of listFolder(layout.results()).map((key) => layout.results(key)))
    if (!isFresh(old)) removeForeign(old);
  const folder = folderOf(tree, criteria, conditions);
  makeFolder(folder);
  if (existsSync(suite.log)) copyFileSync(suite.log, join(folder, "log"));
  replace(join(folder, "suite.json"), JSON.stringify({ version: 1, ...conditions.secrets.hideIn(suite) }));
}

function folderOf(
  tree: string,
  { command, junit }: Criteria,
  { repository, cwd, setup, ignored, policy, env }: Conditions,
): string {
  const stamps = ignored.paths.map((path) => [
    path,
    statSync(join(repository.root, path), { throwIfNoEntry: false })?.ctimeMs,
  ]);
  const sandbox = [policy?.strict, policy?.confinement?.network.hosts];
  return layout.results(
    digest(JSON.stringify([repository.root, tree, command, junit, cwd, setup, stamps, sandbox, env.PATH])),
  );
}

function isFresh(folder: string): boolean {
  return (statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0) > Date.now() - FRESH_MS;
}
