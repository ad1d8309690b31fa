import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { AGY_PI_KEYS, typedSetting, updateConfigFile, validConfig } from "../../config/config.ts";
import { problemOf } from "../../core/failure.ts";
import { type Fields, fields } from "../../core/json.ts";
import { layout } from "../../store/layout.ts";
import { replace } from "../../system/files.ts";
import { configFile } from "../../system/home.ts";
import { readUserJson } from "../../system/user-text.ts";

/** That extension's own default, which Google has shut down. */
const RETIRED = { ttsModel: "gemini-2.5-flash-preview-tts" };

/** One of the agy-pi extension's files. errand never writes them. */
export function agyPiFile(name: "config.json" | "memory.json"): string {
  return join(homedir(), ".config", "agy-pi", name);
}

/** Takes over, once, those of agy-pi's settings that errand's config does not have. Returns what the user should hear. */
export async function importAgyPi(): Promise<string[]> {
  const source = agyPiFile("config.json");
  if (!existsSync(source) || existsSync(layout.imported("config"))) return [];
  try {
    const { taken, refused } = sort(fields(readUserJson(source, "agy-pi's config file", "bad_config")));
    await updateConfigFile((own) => ({ ...taken, ...own }));
    replace(layout.imported("config"), source);
    const but = refused.length > 0 ? `, but for ${refused.join(", ")}, which errand cannot use` : "";
    return [`The settings in ${source} were copied to ${configFile()}${but}.`];
  } catch (error) {
    return [`agy-pi's settings were not taken over. ${problemOf(error).message}`];
  }
}

function sort(settings: Fields): { taken: Fields; refused: string[] } {
  const taken: Record<string, unknown> = {};
  const refused: string[] = [];
  for (const [name, stored] of Object.entries(settings)) {
    if (stored === null || stored === "" || stored === fields(RETIRED)[name]) continue;
    const key = AGY_PI_KEYS.find((known) => known === name);
    const value = key && typedSetting([key], String(stored));
    if (key && isValid({ [key]: value })) taken[key] = value;
    else refused.push(name);
  }
  return { taken, refused };
}

function isValid(setting: Fields): boolean {
  try {
    return validConfig(setting, "") !== undefined;
  } catch {
    return false;
  }
}
