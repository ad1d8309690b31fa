import { writeFileSync } from "node:fs";
import {
  type ProjectFile,
  parseProjectFile,
  projectFilePath,
  readProjectFile,
  setTrusted,
  trustedSource,
} from "../config/project-file.ts";
import { Failure } from "../core/failure.ts";
import { proposalFor } from "../features/init/proposal.ts";
import { isInsideRun } from "../run/nesting.ts";
import { existingFolder, rootOf } from "../system/paths.ts";
import { callback, validOptions, WHERE, type Where } from "./options.ts";

/** A repository's `.errand.json`. */
export interface ProjectInfo {
  path: string;
  /** Its text, and what that says. */
  content: string;
  settings: ProjectFile;
  /** Whether runs obey it. */
  trusted: boolean;
}

export interface Initialised extends ProjectInfo {
  /** The tools that were found, such as `npm` or `uv`. */
  stacks: string[];
  warnings: string[];
}

export interface Confirming<Shown> extends Where {
  /** Is shown the file first. Unless it returns true, nothing is written or trusted. */
  confirm?(shown: Shown): boolean | Promise<boolean>;
}

/** Writes a project file for the stack that it finds, and trusts it. It runs none of the project's code. */
export async function init(options: Confirming<Initialised> = {}): Promise<Initialised> {
  const { cwd, confirm } = validOptions({ ...WHERE, confirm: callback<typeof options.confirm>() }, options);
  const scope = scopeForTrust(cwd);
  const path = projectFilePath(scope);
  if (readProjectFile(scope) !== undefined) {
    throw new Failure("usage", `${path} is there already.`, {
      remedy: "`errand trust` shows it and asks whether to obey it. To start afresh, delete it first.",
    });
  }
  const found = await proposalFor(scope);
  const proposal = { path, ...found, settings: parseProjectFile(found.content, scope), trusted: false };
  if (confirm && (await confirm(proposal)) !== true) return proposal;
  writeFileSync(path, found.content, { flag: "wx" });
  setTrusted(scope, found.content);
  return { ...proposal, trusted: true };
}

/** Has runs obey the project file, for as long as it stays exactly as it is now. */
export async function trust(options: Confirming<ProjectInfo> = {}): Promise<ProjectInfo> {
  const { cwd, confirm } = validOptions({ ...WHERE, confirm: callback<typeof options.confirm>() }, options);
  const scope = scopeForTrust(cwd);
  const [path, content] = [projectFilePath(scope), readProjectFile(scope)];
  if (content === undefined)
    throw new Failure("not_found", `There is no ${path}.`, { remedy: "`errand init` writes one." });
  const info = { path, content, settings: parseProjectFile(content, scope), trusted: trustedSource(scope) === content };
  if (confirm && (await confirm(info)) !== true) return info;
  // The text that was shown, whatever the file holds by now.
  setTrusted(scope, content);
  return { ...info, trusted: true };
}

/** Has runs ignore the project file again. */
export async function revokeTrust(where: Where = {}): Promise<Pick<ProjectInfo, "path" | "trusted">> {
  const scope = rootOf(existingFolder(validOptions(WHERE, where).cwd ?? ".", "The folder"));
  setTrusted(scope, undefined);
  return { path: projectFilePath(scope), trusted: false };
}

function scopeForTrust(cwd = "."): string {
  if (!isInsideRun()) return rootOf(existingFolder(cwd, "The folder"));
  throw new Failure("forbidden", "An agent in a run cannot trust a project file.", {
    remedy: "Ask the user to run `errand init` or `errand trust` in a terminal.",
  });
}
