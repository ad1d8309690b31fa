import { existsSync, realpathSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as z from "zod/mini";
import { readDuration } from "../core/duration.ts";
import { Failure } from "../core/failure.ts";
import { type Fields, fields, parseJson } from "../core/json.ts";
import { POSTURES } from "../core/permissions.ts";
import { argument, check, host, phrase, variableName } from "../core/validation.ts";
import { BUILT_IN } from "../drivers/index.ts";
import { ifPresent, replace } from "../system/files.ts";
import { configFile } from "../system/home.ts";
import { parseJsonc, rewrite } from "../system/jsonc.ts";
import { withLock } from "../system/lock.ts";
import { readUserText } from "../system/user-text.ts";
import { bareKey, keyInFile, MEDIA_DEFAULTS, MEDIA_SHAPE, MEDIA_VARIABLES, SECRET_KEYS } from "./media.ts";

const NOT_A_DURATION = { error: "must be a duration such as 90s, 10m or 30d" };
const duration = z
  .union([z.string(), z.number()], NOT_A_DURATION)
  .check(z.refine((value) => readDuration(String(value)) !== undefined, NOT_A_DURATION));

const agentEntry = z
  .strictObject({
    driver: z.optional(z.enum(BUILT_IN)),
    command: z.optional(z.array(z.string()).check(z.minLength(1))),
    state: z.optional(z.array(phrase)),
    model: z.optional(argument),
    effort: z.optional(argument),
    instructions: z.optional(phrase),
    description: z.optional(phrase),
  })
  .check(z.refine(({ driver, command }) => !driver !== !command, { error: 'needs either "driver" or "command"' }));

const agentName = z.string().check(
  z.regex(/^\p{L}[\p{L}\p{N} _-]*$/u, {
    error: "must start with a letter, and hold only letters, digits, spaces, _ and -",
  }),
);

export const insidePath = phrase.check(
  z.refine((path) => !isAbsolute(path) && !/(^|[/\\])(\.\.|\.git)([/\\]|$)|^\.\/?$/.test(path), {
    error: "must be a path inside the repository",
  }),
);

export const SHAPE = {
  agent: phrase,
  posture: z.enum(POSTURES),
  allowCommands: z.array(phrase),
  allowHosts: z.array(host),
  allowEnv: z.array(variableName),
  keepWarm: duration,
  keepLogs: duration,
  stopGrace: duration,
  checks: z.record(phrase, phrase),
  worktreeCopy: z.array(insidePath),
  agents: z.record(agentName, agentEntry),
  agyBin: phrase,
  agyDefaultModel: argument,
  ...MEDIA_SHAPE,
};

// Strict, because a misspelt "posture" must not quietly mean `edit`.
const SCHEMA = z.partial(z.strictObject(SHAPE));

export type ConfigFile = z.infer<typeof SCHEMA>;
export type ConfigKey = keyof ConfigFile;
export type Config = ConfigFile & { [Key in keyof typeof DEFAULTS]: NonNullable<ConfigFile[Key]> };

export const CONFIG_KEYS = Object.keys(SHAPE) as ConfigKey[];

export const DEFAULTS = {
  posture: "edit",
  allowCommands: [],
  allowHosts: [],
  allowEnv: [],
  keepWarm: "5m",
  keepLogs: "30d",
  stopGrace: "10s",
  checks: {},
  worktreeCopy: [],
  agents: {},
  agyBin: "agy",
  ...MEDIA_DEFAULTS,
} satisfies ConfigFile;

/** The keys that users of the agy-pi extension know, and that its `/agy:config` manages. */
export const AGY_PI_KEYS = ["agyBin", "agyDefaultModel", ...Object.keys(MEDIA_SHAPE)] as ConfigKey[];

type Variables = Partial<Record<ConfigKey, string>>;

const RUN_VARIABLES: Variables = { agent: "ERRAND_AGENT", posture: "ERRAND_POSTURE", agyBin: "AGY_EXECUTABLE" };

/** The variables that outrank the file. */
export const VARIABLES: Variables = { ...RUN_VARIABLES, ...MEDIA_VARIABLES };

/** The defaults, under the user's file, under whatever a `project` makes of that, under the environment. */
export function loadConfig(variables = RUN_VARIABLES, project?: (user: Config) => Partial<Config>): Config {
  const config = { ...DEFAULTS, ...validConfig(readConfigFile().content, `The config file ${configFile()}`) };
  Object.assign(config, project?.(config));
  for (const [key, variable] of Object.entries(variables)) {
    const value = process.env[variable];
    if (value) Object.assign(config, validConfig({ [key]: value }, `The variable ${variable}`));
  }
  return config;
}

/** Like `loadConfig`, with all that the media settings are read from. */
export function loadWholeConfig(): Config {
  const config = loadConfig(VARIABLES);
  return { ...config, geminiApiKey: config.geminiApiKey ?? keyInFile() };
}

/** Changes the file, if all of it is then valid. Its comments and layout stay. */
export function updateConfigFile(change: (content: Fields) => Fields): Promise<void> {
  return withLock(configFile(), async () => {
    const { source, content } = readConfigFile();
    // Through JSON, which drops what was set to undefined.
    const changed: unknown = JSON.parse(JSON.stringify(change(fields(content))));
    validConfig(changed, "That setting");
    // Through a link, since config files often live in a repository of dotfiles.
    replace(ifPresent(() => realpathSync(configFile())) ?? configFile(), rewrite(source, content, changed));
  });
}

/** The value of a setting as a person types it. Lists and objects are JSON; one allowed command needs no brackets. */
export function typedSetting(path: readonly string[], value: string): unknown {
  if (SECRET_KEYS.some((secret) => secret === path[0])) return bareKey(value);
  const kind = typeof fields(DEFAULTS)[path.join(".")];
  if (kind === "number") return /^\s*\d+\s*$/.test(value) ? Number(value) : value;
  if (kind === "boolean")
    return /^\s*(true|on|yes)\s*$/i.test(value) || (/^\s*(false|off|no)\s*$/i.test(value) ? false : value);
  const isList =
    ["allowCommands", "allowHosts", "allowEnv", "worktreeCopy"].includes(path.join(".")) ||
    path[2] === "command" ||
    path[2] === "state";
  if (!isList && !(path[0] === "agents" && path.length < 3) && path.join(".") !== "checks") return value;
  return /^\s*[[{]/.test(value) ? (parseJson(value) ?? value) : isList && path.length === 1 ? [value] : value;
}

/** The file's text, and its content, not yet validated. */
function readConfigFile(): { source: string; content: unknown } {
  const source = existsSync(configFile()) ? readUserText(configFile(), "The config file", "bad_config") : "{}\n";
  // Every run reads this file, and plain JSON spares it the loading of a parser.
  const plain = parseJson(source);
  const { value, mistake } = plain === undefined ? parseJsonc(source, true) : { value: plain };
  if (!mistake) return { source, content: value };
  throw new Failure("bad_config", `The config file ${configFile()} is not valid JSON: ${mistake}.`, {
    remedy: "Correct it. JSON takes straight double quotes.",
  });
}

export function validConfig(value: unknown, source: string): ConfigFile {
  const result = check(SCHEMA, value);
  if ("value" in result) return result.value;
  throw new Failure("bad_config", `${source} is not valid: ${result.mismatch}.`, {
    remedy: `Correct it, or start afresh with \`errand config reset\`. The keys are ${CONFIG_KEYS.join(", ")}.`,
  });
}
