import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** The folder of everything that errand records. */
export function stateFolder(): string {
  const { ERRAND_HOME, XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  if (ERRAND_HOME) return resolve(ERRAND_HOME);
  return join(XDG_STATE_HOME || native(LOCALAPPDATA) || join(homedir(), ".local", "state"), "errand");
}

export function configFile(): string {
  const { ERRAND_HOME, XDG_CONFIG_HOME, APPDATA } = process.env;
  if (ERRAND_HOME) return resolve(ERRAND_HOME, "config.json");
  return join(XDG_CONFIG_HOME || native(APPDATA) || join(homedir(), ".config"), "errand", "config.json");
}

/** Those of the variables above that are set, made absolute for a process that starts in another folder. */
export function folderVariables(): Record<string, string> {
  const names = ["ERRAND_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"];
  return Object.fromEntries(names.flatMap((name) => (process.env[name] ? [[name, resolve(process.env[name])]] : [])));
}

function native(windowsFolder: string | undefined): string | undefined {
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support");
  return process.platform === "win32" ? windowsFolder : undefined;
}
