import { createHash } from "node:crypto";
import { lstatSync, readFileSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { ifPresent, listFolder, remove, replace } from "../../system/files.ts";
import { packageFolder } from "../../system/install.ts";
import { peekAt } from "../../system/user-text.ts";

const SKILL = "SKILL.md";
/** Holds the digest of the skill as it was installed, which tells an old version from an edited one. */
const STAMP = ".errand-setup";

/** `kept` is a folder that is left alone, since the person edited it or something else installed it. */
export type SkillChange = "added" | "updated" | "unchanged" | "removed" | "absent" | "kept";

/** The folder that holds the skills of errand's package. */
export function skillsFolder(): string {
  return join(packageFolder(), "skills");
}

export function planSkill(folder: string, removing: boolean): SkillChange {
  const found = ifPresent(() => lstatSync(folder));
  const isFolder = found?.isDirectory() === true;
  const installed = peekAt(join(folder, SKILL));
  if (!found || (isFolder && !listFolder(folder).includes(SKILL))) return removing ? "absent" : "added";
  const isOurs = isFolder && peekAt(join(folder, STAMP)) === digest(installed);
  if (removing) return isOurs ? "removed" : "kept";
  if (installed === shipped()) return "unchanged";
  return isOurs ? "updated" : "kept";
}

export function changeSkill(folder: string, change: SkillChange): void {
  if (change === "added" || change === "updated") {
    replace(join(folder, SKILL), shipped());
    replace(join(folder, STAMP), digest(shipped()));
  } else if (change === "removed") {
    for (const name of [SKILL, STAMP]) remove(join(folder, name));
    if (listFolder(folder).length === 0) rmdirSync(folder);
  }
}

function shipped(): string {
  return readFileSync(join(skillsFolder(), "errand", SKILL), "utf8");
}

function digest(content: string): string {
  return `${createHash("sha256").update(content).digest("hex")}\n`;
}
