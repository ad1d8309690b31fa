import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import * as z from "zod/mini";
import { readDuration } from "../core/duration.ts";
import { Failure } from "../core/failure.ts";
import { POSTURES } from "../core/posture.ts";
import { BUILT_IN } from "../drivers/index.ts";
import { configFile } from "../system/home.ts";
import { readUserJson } from "../system/user-text.ts";
import { argument, check, phrase } from "./validation.ts";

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

const insidePath = phrase.check(
  z.refine((path) => !isAbsolute(path) && !/(^|[/\\])(\.\.|\.git)([/\\]|$)|^\.\/?$/.test(path), {
    error: "must be a path inside the repository",
  }),
);

const SHAPE = {
  agent: z.optional(phrase),
  posture: z.optional(z.enum(POSTURES)),
  allowCommands: z.optional(z.array(phrase)),
  keepWarm: z.optional(duration),
  keepLogs: z.optional(duration),
  checks: z.optional(z.record(phrase, phrase)),
  worktreeCopy: z.optional(z.array(insidePath)),
  agents: z.optional(z.record(agentName, agentEntry)),
  agyBin: z.optional(phrase),
  agyDefaultModel: z.optional(argument),
};

// Strict, because a misspelt "posture" must not quietly mean `edit`.
const schema = z.strictObject(SHAPE);

export type ConfigFile = z.infer<typeof schema>;
export type ConfigKey = keyof ConfigFile;
export type Config = ConfigFile & Required<Pick<ConfigFile, keyof typeof DEFAULTS>>;

export const CONFIG_KEYS = Object.keys(SHAPE) as ConfigKey[];

const DEFAULTS = {
  posture: "edit",
  allowCommands: [],
  keepWarm: "5m",
  keepLogs: "30d",
  checks: {},
  worktreeCopy: [],
  agents: {},
  agyBin: "agy",
} satisfies ConfigFile;

/** The variables that outrank the file. */
export const VARIABLES: Partial<Record<ConfigKey, string>> = {
  agent: "ERRAND_AGENT",
  posture: "ERRAND_POSTURE",
  agyBin: "AGY_EXECUTABLE",
};

/** The defaults, under the user's file, under the environment. No file in a repository is ever read. */
export function loadConfig(): Config {
  const config = { ...DEFAULTS, ...validConfig(readConfigFile(), `The config file ${configFile()}`) };
  for (const [key, variable] of Object.entries(VARIABLES)) {
    const value = process.env[variable];
    if (value) Object.assign(config, validConfig({ [key]: value }, `The variable ${variable}`));
  }
  return config;
}

/** The file's content, not yet validated. */
export function readConfigFile(): unknown {
  return existsSync(configFile()) ? readUserJson(configFile(), "The config file", "bad_config") : {};
}

export function validConfig(value: unknown, source: string): ConfigFile {
  const result = check(schema, value);
  if ("value" in result) return result.value;
  throw new Failure("bad_config", `${source} is not valid: ${result.mismatch}.`, {
    remedy: `Correct it, or start afresh with \`errand config reset\`. The keys are ${CONFIG_KEYS.join(", ")}.`,
  });
}

export function milliseconds(value: string | number): number {
  return readDuration(String(value)) ?? 0;
}
