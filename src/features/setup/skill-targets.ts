import { homedir } from "node:os";
import { join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { remove } from "../../system/files.ts";
import { absolute, scopeOf } from "../../system/paths.ts";
import { HOSTS } from "./hosts.ts";
import { changeSkill, planSkill } from "./skill.ts";

interface Target {
  /** The variable that moves the user's folder. */
  variable?: string;
  /** The user's folder that holds its `skills`, given that variable's value. */
  folder(moved: string | undefined): string;
  /** The same within a repository. */
  inRepository: string;
}

/** The agents that skillflag does not know. */
export const SKILL_TARGETS = new Map<string, Target>(
  Object.entries<Target>({
    openclaw: {
      variable: "OPENCLAW_STATE_DIR",
      folder: (moved) => moved ?? join(homedir(), ".openclaw"),
      inRepository: ".",
    },
    hermes: {
      variable: "HERMES_HOME",
      folder: (moved) => moved ?? join(homedir(), ".hermes"),
      inRepository: ".hermes",
    },
    pi: { ...HOSTS.pi, inRepository: ".pi" },
    agy: { ...HOSTS.agy, inRepository: ".agents" },
  }),
);

/** Installs the skill for one of those agents, and returns its folder. */
export function installSkill(target: Target, scope: string, force: boolean): string {
  if (scope !== "user" && scope !== "repo")
    throw new Failure("usage", `This agent has no scope "${scope}".`, { remedy: "Use --scope user or --scope repo." });
  const moved = target.variable && process.env[target.variable];
  const base =
    scope === "user" ? target.folder(moved ? absolute(moved) : undefined) : join(scopeOf(), target.inRepository);
  const folder = join(base, "skills", "errand");
  if (force) remove(folder);
  const change = planSkill(folder, false);
  if (change === "kept") {
    throw new Failure("conflict", `${folder} was edited, or installed by something else.`, {
      remedy: "Add --force to replace it.",
    });
  }
  changeSkill(folder, change);
  return folder;
}
