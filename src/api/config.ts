import { existsSync, realpathSync, renameSync } from "node:fs";
import {
  AGY_PI_KEYS,
  CONFIG_KEYS,
  type ConfigKey,
  loadWholeConfig,
  typedSetting,
  updateConfigFile,
  VARIABLES,
} from "../config/config.ts";
import { bareKey, keyFile, MEDIA_SHAPE, SECRET_KEYS } from "../config/media.ts";
import { Failure } from "../core/failure.ts";
import { type Fields, fields } from "../core/json.ts";
import { masked } from "../core/secrets.ts";
import { replace } from "../system/files.ts";
import { configFile } from "../system/home.ts";
import { retryOnFileLock } from "../system/retry.ts";

export { AGY_PI_KEYS, CONFIG_KEYS, configFile };

/** Every setting as it applies now, with null for one that is not set. Keys are masked. */
export function showConfig(): Record<string, unknown> {
  const config = loadWholeConfig();
  const shown = (key: ConfigKey): unknown => (isSecret(key) && config[key] ? masked(String(config[key])) : config[key]);
  return Object.fromEntries(CONFIG_KEYS.map((key) => [key, shown(key) ?? null]));
}

/** The values that a media setting can have, where those are few. */
export function choicesOf(key: string): string[] {
  const type = Object.entries(MEDIA_SHAPE).find(([name]) => name === key)?.[1].def;
  return type?.type === "enum" ? Object.keys(type.entries) : type?.type === "boolean" ? ["true", "false"] : [];
}

export function isSecret(key: string): boolean {
  return SECRET_KEYS.some((secret) => secret === key);
}

/** One setting. A dotted key reaches inside one, as `agents.reviewer.model` does. */
export function getSetting(key: string): unknown {
  return pathOf(key).reduce<unknown>((value, name) => fields(value)[name], showConfig()) ?? null;
}

/**
 * Stores a setting, or with no value removes it. The file changes only if all of it is then valid.
 * Returns the variable that outranks the setting, if one is set.
 */
export async function setSetting(key: string, value: string | undefined): Promise<string | undefined> {
  const path = pathOf(key);
  await updateConfigFile((content) => withValue(content, path, value && typedSetting(path, value)));
  const variable = VARIABLES[path[0]];
  return variable && process.env[variable] ? variable : undefined;
}

/** Like `setSetting`, and agy-pi's key file follows if there is one, for the scripts that read it. */
export async function setGeminiKey(key: string): Promise<string | undefined> {
  const variable = await setSetting("geminiApiKey", key);
  if (existsSync(keyFile())) replace(realpathSync(keyFile()), `${bareKey(key)}\n`);
  return variable;
}

/** Removes these settings from the file, and leaves the rest. */
export function resetSettings(keys: readonly string[]): Promise<void> {
  return updateConfigFile((content) =>
    Object.fromEntries(Object.entries(content).filter(([key]) => !keys.includes(key))),
  );
}

/** Goes back to the defaults. Returns where the old file now is, if there was one. */
export function resetConfig(): string | undefined {
  if (!existsSync(configFile())) return undefined;
  const backup = `${configFile()}.${new Date().toISOString().replace(/\D/g, "")}.bak`;
  retryOnFileLock(() => renameSync(configFile(), backup));
  return backup;
}

function pathOf(key: string): [ConfigKey, ...string[]] {
  const [first, ...rest] = key.split(".");
  const known = CONFIG_KEYS.find((name) => name === first);
  if (known) return [known, ...rest];
  throw new Failure("usage", `There is no setting "${key}".`, { remedy: `The keys are ${CONFIG_KEYS.join(", ")}.` });
}

function withValue(object: Fields, [name = "", ...rest]: string[], value: unknown): Fields {
  return { ...object, [name]: rest.length === 0 ? value : withValue(fields(object[name]), rest, value) };
}
