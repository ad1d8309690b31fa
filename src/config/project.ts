import { existingFolder, rootOf } from "../system/paths.ts";
import { type Config, loadConfig } from "./config.ts";

/** A folder and the settings that apply in it. It is read once for a run, so every step sees the same. */
export interface Project {
  /** The folder's real path. */
  cwd: string;
  /** The repository around it, or the same folder. */
  scope: string;
  config: Config;
}

export function loadProject(folder: string): Project {
  const config = loadConfig();
  const cwd = existingFolder(folder, "The folder");
  return { cwd, scope: rootOf(cwd), config };
}
