import { existingFolder, rootOf } from "../system/paths.ts";
import { type Config, loadConfig } from "./config.ts";
import { type ProjectFile, trustedProjectFile } from "./project-file.ts";

/** A folder and the settings that apply in it. It is read once for a run, so every step sees the same. */
export interface Project {
  /** The folder's real path. */
  cwd: string;
  /** The repository around it, or the same folder. */
  scope: string;
  /** The user's config, with the project file on top. */
  config: Config;
  /** Empty unless there is a project file that the user trusts. */
  file: ProjectFile;
  warnings: string[];
}

export function loadProject(folder: string): Project {
  const cwd = existingFolder(folder, "The folder");
  return projectAt({ cwd, scope: rootOf(cwd) });
}

export function projectAt({ cwd, scope }: Pick<Project, "cwd" | "scope">): Project {
  const { file, warnings } = trustedProjectFile(scope);
  const config = loadConfig(undefined, (user) => ({
    agent: file.agent ?? user.agent,
    posture: file.posture ?? user.posture,
    checks: { ...user.checks, ...file.checks },
    allowCommands: [...user.allowCommands, ...(file.allowCommands ?? [])],
    allowHosts: [...user.allowHosts, ...(file.allowHosts ?? [])],
    allowEnv: [...user.allowEnv, ...(file.allowEnv ?? [])],
    worktreeCopy: [...user.worktreeCopy, ...(file.worktreeCopy ?? [])],
  }));
  return { cwd, scope, config, file, warnings };
}
