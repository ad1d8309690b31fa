import { lstatSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { Failure, messageOf } from "../core/failure.ts";
import { parseJson } from "../core/json.ts";
import { excessOf, POSTURES, type Posture, permissionsOf } from "../core/permissions.ts";
import { check, phrase } from "../core/validation.ts";
import { readRecord, remove, replace } from "../system/files.ts";
import { stateFolder } from "../system/home.ts";
import { digest } from "../system/ids.ts";
import { parseJsonc } from "../system/jsonc.ts";
import { readUserText } from "../system/user-text.ts";
import { SHAPE as CONFIG, insidePath } from "./config.ts";

/** What `.errand.json` may say. */
export interface ProjectFile {
  /** Installs dependencies into a fresh copy. */
  setup?: string;
  /** Judges every run that may edit. */
  test?: string;
  /** The JUnit file, or folder of them, that `test` writes. Only for a runner that errand cannot read by itself. */
  junit?: string;
  checks?: Record<string, string>;
  /** At most `confined`. */
  posture?: Posture;
  agent?: string;
  allowCommands?: string[];
  allowHosts?: string[];
  allowEnv?: string[];
  worktreeCopy?: string[];
  mayEdit?: string[];
  mayFail?: string[];
}

const { checks, agent, allowCommands, allowHosts, allowEnv, worktreeCopy } = CONFIG;
const SHAPE = {
  setup: phrase,
  test: phrase,
  junit: insidePath,
  checks,
  posture: z.enum(POSTURES.filter((posture) => !excessOf(permissionsOf(posture), permissionsOf("confined")))),
  agent,
  allowCommands,
  allowHosts,
  allowEnv,
  worktreeCopy,
  mayEdit: z.array(phrase),
  mayFail: z.array(phrase),
};

/** @internal */
export function projectFilePath(scope: string): string {
  return join(scope, ".errand.json");
}

/** @internal The text of a repository's project file, if it has one. */
export function readProjectFile(scope: string): string | undefined {
  const path = projectFilePath(scope);
  return lstatSync(path, { throwIfNoEntry: false }) && readUserText(path, "The project file", "bad_config");
}

/** @internal */
export function parseProjectFile(source: string, scope: string): ProjectFile {
  const plain = parseJson(source);
  const { value, mistake } = plain === undefined ? parseJsonc(source, true) : { value: plain };
  const result = mistake ? { mismatch: mistake } : check(z.partial(z.strictObject(SHAPE)), value);
  if ("value" in result) return result.value;
  throw new Failure("bad_config", `The project file ${projectFilePath(scope)} is not valid: ${result.mismatch}.`, {
    remedy: `Correct it, then run \`errand trust\`. It is JSON with straight double quotes, and its keys are ${Object.keys(SHAPE).join(", ")}.`,
  });
}

/** @internal A project file counts only as the user trusted it. Any other cannot even make a run fail. */
export function trustedProjectFile(scope: string): { file: ProjectFile; warnings: string[] } {
  let source: string | undefined;
  try {
    source = readProjectFile(scope);
  } catch (error) {
    return { file: {}, warnings: [`${messageOf(error)} It is ignored until you correct it and run \`errand trust\`.`] };
  }
  if (source === undefined) return { file: {}, warnings: [] };
  const trusted = trustedSource(scope);
  if (source === trusted) return { file: parseProjectFile(source, scope), warnings: [] };
  const why = trusted === undefined ? "you have not trusted it" : "it has changed since you trusted it";
  return {
    file: {},
    warnings: [`${projectFilePath(scope)} is ignored, because ${why}. \`errand trust\` shows it and asks.`],
  };
}

/** @internal */
export function trustedSource(scope: string): string | undefined {
  return readRecord<{ source?: string }>(trustFile(scope))?.source;
}

/** @internal Trusts this exact text in this repository or, with none, nothing there. */
export function setTrusted(scope: string, source: string | undefined): void {
  if (source === undefined) remove(trustFile(scope));
  else replace(trustFile(scope), JSON.stringify({ version: 1, scope, source }));
}

function trustFile(scope: string): string {
  return join(stateFolder(), "scopes", digest(scope), "trusted.json");
}
