import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod/mini";
import { type Secrets, secretsOf } from "../core/secrets.ts";
import { argument, phrase } from "../core/validation.ts";
import { peekAt } from "../system/user-text.ts";
import { readLogins } from "./logins.ts";

const backend = z.enum(["gemini", "openai", "enne2"]);
const address = phrase.check(
  z.refine((url) => URL.canParse(url) && /^https?:\/\/[^/@]+(\/|$)/i.test(url), {
    error: "must be an http:// or https:// address, with no password in it",
  }),
);
const key = z.string().check(z.trim(), z.regex(/^[!-~]+$/, { error: "must be the key alone, with no spaces" }));
const count = z.int().check(z.positive());

/** The settings of the media tools, of context and of voice. */
export const MEDIA_SHAPE = {
  agyTimeoutMs: count,
  geminiApiKey: key,
  enne2ApiKey: key,
  geminiModel: argument,
  geminiImageModel: argument,
  sttBackend: backend,
  sttUrl: address,
  sttModel: argument,
  sttMaxDuration: count,
  ttsBackend: backend,
  ttsUrl: address,
  ttsModel: argument,
  ttsVoice: argument,
  ttsNotify: z.boolean(),
  contextInject: z.boolean(),
  contextTokens: count,
  memoryTurns: z.int().check(z.nonnegative()),
  webSearch: z.enum(["auto", "on", "off"]),
  vocalPlanningMode: z.boolean(),
};

export const MEDIA_DEFAULTS = {
  agyTimeoutMs: 180_000,
  geminiModel: "gemini-3.8-flash",
  geminiImageModel: "gemini-nano-banana-2.1",
  sttBackend: "gemini",
  sttModel: "gemma4:E4B",
  sttMaxDuration: 120,
  ttsBackend: "gemini",
  ttsNotify: true,
  contextInject: true,
  contextTokens: 1500,
  memoryTurns: 8,
  webSearch: "auto",
  vocalPlanningMode: true,
} as const;

/** Read only by what uses these settings: other programs share the names, and a bad value must not stop a plain run. */
export const MEDIA_VARIABLES = {
  geminiApiKey: "GEMINI_API_KEY",
  sttBackend: "AGY_STT_BACKEND",
  sttUrl: "AGY_STT_URL",
  sttModel: "AGY_STT_MODEL",
};

export const SECRET_KEYS = ["geminiApiKey", "enne2ApiKey"] as const;

/** Where the agy-pi extension keeps its Gemini key. */
export function keyFile(): string {
  return join(homedir(), ".agy-chat", "gemini-key");
}

/** The key in that file, if it holds one. */
export function keyInFile(): string | undefined {
  const lines = peekAt(keyFile())
    .split("\n")
    .filter((line) => line.trim() && !/^\s*#/.test(line));
  return lines.length === 1 ? z.safeParse(key, bareKey(lines[0] ?? "")).data : undefined;
}

/** A key without what is often copied along with it: quotes, or the variable that it was assigned to. */
export function bareKey(pasted: string): string {
  return pasted
    .trim()
    .replace(/^(export +)?[A-Z_]*KEY *= */, "")
    .replace(/^(["'])(.*)\1$/, "$2");
}

/** The keys that errand holds outside the environment, in the form that `Secrets` takes. An agent could read their files. */
export function storedKeys(
  config: { [name in (typeof SECRET_KEYS)[number]]?: string },
): Record<string, string | undefined> {
  const keys = { STORED_GEMINI_KEY: config.geminiApiKey, STORED_SPEECH_KEY: config.enne2ApiKey };
  try {
    const tokens = Object.values(readLogins().logins).map((login, index) => [`STORED_TOKEN_${index}`, login?.token]);
    return { ...keys, ...Object.fromEntries(tokens), STORED_AGY_PI_KEY: keyInFile() };
  } catch {
    // A file that errand cannot read is one that its agent cannot either.
    return keys;
  }
}

/** What masks this process's own secrets, and the keys that it has stored. */
export function secretsIn(config: Parameters<typeof storedKeys>[0]): Secrets {
  return secretsOf({ env: process.env, keys: storedKeys(config) });
}
