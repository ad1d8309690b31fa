import { join } from "node:path";
import { readText, replace } from "../system/files.ts";
import { digest } from "../system/ids.ts";
import { isInside } from "../system/paths.ts";
import { peekAt } from "../system/user-text.ts";
import { type Substitute, shownInTmp } from "./bubblewrap.ts";
import { scrubbed } from "./confined/secret-files.ts";
import { namedSockets } from "./confined/sockets.ts";
import type { Rule, SandboxPolicy } from "./rules.ts";

/** Writes into `folder` the files that a run gets in place of the user's: copies, some without their secrets, and blanks. */
export function substitutesOf(
  policy: SandboxPolicy,
  rules: Rule[],
  hiddenFiles: string[],
  folder: string,
): Substitute[] {
  const { replaced, confinement } = policy;
  const isSeen = (path: string): boolean => {
    const access = rules.findLast(([place]) => isInside(path, place))?.[1];
    if (access) return access !== "hidden";
    return (
      !isInside(path, "/dev") && (!isInside(path, "/tmp") || shownInTmp(policy).some((top) => isInside(path, top)))
    );
  };
  const contents = new Map(replaced.map((file) => [file, readText(file)]));
  for (const file of confinement?.mixed.filter(isSeen) ?? []) {
    const content = peekAt(file);
    if (scrubbed(content) !== content) contents.set(file, scrubbed(content));
  }
  for (const file of [...hiddenFiles, ...(confinement ? namedSockets() : [])].filter(isSeen)) contents.set(file, "");
  return [...contents].flatMap(([file, content]): Substitute[] => {
    if (content === undefined) return [];
    replace(join(folder, digest(file)), content);
    return [[join(folder, digest(file)), file]];
  });
}
