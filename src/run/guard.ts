import { cpSync, existsSync, lstatSync } from "node:fs";
import { join, relative } from "node:path";
import { mention } from "../core/printable.ts";
import { DRIVERS } from "../drivers/index.ts";
import { layout } from "../store/layout.ts";
import { ifPresent, readRecord, remove, replace } from "../system/files.ts";
import { changedFiles, saveFiles } from "../workspace/saved-files.ts";
import { settingsFiles } from "../workspace/settings.ts";
import type { RunSpec } from "./spec.ts";

// A run for a calling model may not change the settings of a host or of git. errand refuses such an edit when it is
// asked, but a command does not ask, and nor do some agents. So those files are saved first, and put back afterwards.

/** `git switch` and `git push` write these, and the user may be at work too. */
const BRANCH_SECTIONS = /^\[branch "[^\n]*\]\n(\s+(remote|merge) = .*\n)*/gm;

interface Places {
  root: string;
  folders: string[];
}

/** Saves the settings of a run that could change them unasked. */
export async function saveSettings({
  id,
  guarded,
  agent,
  permissions,
  checks,
  test,
  workspace,
  session,
}: RunSpec): Promise<void> {
  const runsCommands = permissions.commands === "any" || permissions.allowCommands.length + checks.length > 0 || test;
  const isAsked = DRIVERS[agent.driver].asksBeforeActing && !runsCommands;
  if (!guarded || isAsked) return;
  const places: Places = { root: workspace.root, folders: [workspace.path, ...session.habits.addDirs] };
  saveFiles(folderOf(id), await settingsFiles(places.root, places.folders));
  replace(join(folderOf(id), "places.json"), JSON.stringify(places));
}

/** Puts back any that have changed, keeps the other version with the run, and returns the warning. */
export async function restoreSettings(run: string): Promise<string[]> {
  const places = readRecord<Places>(join(folderOf(run), "places.json"));
  if (!places || !existsSync(places.root)) return [];
  const files = await settingsFiles(places.root, places.folders);
  const changed = changedFiles(folderOf(run), files, (content) => content.replace(BRANCH_SECTIONS, ""));
  const aside = join(folderOf(run), "changed");
  // New files first: one may be a link that stands where a saved file's folder was.
  for (const { path, saved } of changed.sort((a, b) => Number(Boolean(a.saved)) - Number(Boolean(b.saved)))) {
    const copy = join(aside, relative(places.root, path).replaceAll("..", "up"));
    if (ifPresent(() => lstatSync(path))) cpSync(path, copy, { recursive: true, verbatimSymlinks: true });
    remove(path);
    if (saved) cpSync(saved, path, { verbatimSymlinks: true });
  }
  const names = changed.map(({ path }) => relative(places.root, path));
  return mention(
    `Settings and hooks need your yes, so these were put back, and the changed versions are in ${aside}`,
    names,
  );
}

function folderOf(run: string): string {
  return join(layout.run(run, "snapshot"), "settings");
}
