import { existsSync, realpathSync, renameSync } from "node:fs";
import { Failure } from "../core/failure.ts";
import { type Fields, fields, parseJson } from "../core/json.ts";
import { CONFIG_KEYS, type ConfigKey, loadConfig, readConfigFile, VARIABLES, validConfig } from "../engine/config.ts";
import { withLock } from "../engine/lock.ts";
import { layout } from "../engine/store/layout.ts";
import { ifPresent, replace } from "../system/files.ts";
import { configFile } from "../system/home.ts";

export { configFile };

/** Every setting as it applies now, with null for one that is not set. */
export function showConfig(): Record<string, unknown> {
  const config = loadConfig();
  return Object.fromEntries(CONFIG_KEYS.map((key) => [key, config[key] ?? null]));
}

/** One setting. A dotted key reaches inside one, as `agents.reviewer.model` does. */
export function getSetting(key: string): unknown {
  return pathOf(key).reduce<unknown>((value, name) => fields(value)[name], showConfig()) ?? null;
}

/**
 * Stores a setting, or with no value removes it. The file changes only if all of it is then valid.
 * Returns the variable that outranks the setting, if one is set.
 */
export function setSetting(key: string, value: string | undefined): Promise<string | undefined> {
  return withLock(layout.lock(configFile()), async () => store(key, value));
}

function store(key: string, value: string | undefined): string | undefined {
  const path = pathOf(key);
  const updated = withValue(fields(readConfigFile()), path, value === undefined ? undefined : typed(path, value));
  const content = JSON.stringify(updated, null, 2);
  validConfig(JSON.parse(content), "That setting");
  // Through a link, since config files often live in a repository of dotfiles.
  replace(ifPresent(() => realpathSync(configFile())) ?? configFile(), `${content}\n`);
  const variable = VARIABLES[path[0]];
  return variable && process.env[variable] ? variable : undefined;
}

/** Goes back to the defaults. Returns where the old file now is, if there was one. */
export function resetConfig(): string | undefined {
  if (!existsSync(configFile())) return undefined;
  const backup = `${configFile()}.${new Date().toISOString().replace(/\D/g, "")}.bak`;
  renameSync(configFile(), backup);
  return backup;
}

function pathOf(key: string): [ConfigKey, ...string[]] {
  const [first, ...rest] = key.split(".");
  const known = CONFIG_KEYS.find((name) => name === first);
  if (known) return [known, ...rest];
  throw new Failure("usage", `There is no setting "${key}".`, { remedy: `The keys are ${CONFIG_KEYS.join(", ")}.` });
}

/** Lists and objects are typed as JSON, and everything else as it is. One allowed command needs no brackets. */
function typed(path: string[], value: string): unknown {
  const isList =
    ["allowCommands", "worktreeCopy"].includes(path.join(".")) || path[2] === "command" || path[2] === "state";
  if (!isList && !(path[0] === "agents" && path.length < 3) && path.join(".") !== "checks") return value;
  return /^\s*[[{]/.test(value) ? (parseJson(value) ?? value) : isList && path.length === 1 ? [value] : value;
}

function withValue(object: Fields, [name = "", ...rest]: string[], value: unknown): Fields {
  return { ...object, [name]: rest.length === 0 ? value : withValue(fields(object[name]), rest, value) };
}
