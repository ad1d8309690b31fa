import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, parse } from "node:path";
import type { Config } from "../../config/config.ts";
import { Failure } from "../../core/failure.ts";
import { type Excess, excessOf, type Permissions, permissionsOf } from "../../core/permissions.ts";
import { mention } from "../../core/printable.ts";
import type { Change } from "../../core/receipt.ts";
import type { Grant } from "../../run/request.ts";
import { type RunRecord, readRun } from "../../store/runs.ts";
import { readSession } from "../../store/sessions.ts";
import { absolute, destinationOf, existingFolder, isInside, rootOf } from "../../system/paths.ts";
import { isSetting, settingsElsewhere } from "../../workspace/settings.ts";
import { pathsOf } from "../../workspace/trees.ts";
import { recordOf } from "../runs.ts";

/** What the person has granted a calling model. */
export interface Allowance {
  /** Default: the launch folder, or its repository. */
  roots: readonly string[];
  /** Other drives and shares too, which on Windows no one root holds. */
  everywhere?: boolean;
  autonomous: boolean;
  /** How the person widens each of those, for a refusal to say. */
  toAddRoot: string;
  toAllowAutonomous: string;
}

/** Keeps a model that delegates from reaching further than the person has let it. */
export class Bounds implements Grant {
  readonly roots: readonly string[];
  /** Where a run works if it names no folder. */
  readonly folder: string;
  readonly autonomous: boolean;
  readonly #allowance: Allowance;

  constructor(launchFolder: string, allowance: Allowance) {
    const launch = existingFolder(launchFolder, "The folder");
    this.#allowance = allowance;
    this.autonomous = allowance.autonomous;
    this.roots =
      allowance.roots.length > 0
        ? allowance.roots.map((root) => existingFolder(root, "The root"))
        : [rootOf(launch), launch].filter((folder) => !isWide(folder)).slice(0, 1);
    this.folder = this.holds(launch) ? launch : (this.roots[0] ?? launch);
  }

  /** For a caller that could do anything without errand. */
  static none(folder: string): Bounds {
    return new Bounds(folder, {
      roots: [parse(folder).root],
      everywhere: true,
      autonomous: true,
      toAddRoot: "Check the path and its permissions.",
      toAllowAutonomous: "",
    });
  }

  /** Whether a path, with its links resolved, is under a root. */
  holds(path: string): boolean {
    const real = destinationOf(path);
    return real !== undefined && (this.#allowance.everywhere || this.roots.some((root) => isInside(real, root)));
  }

  /** The absolute form of a path that the model gave, if it is within bounds. */
  locate(path: string): string {
    const full = absolute(path, this.folder);
    const real = destinationOf(full) ?? full;
    // What is written to git's hooks or config is a command in waiting.
    if (/[/\\]\.git([/\\]|$)/i.test(real))
      this.requireAutonomy(`${full} is inside git's own folder.`, "Choose a folder of the project.");
    const around = this.roots.filter((root) => isInside(real, root));
    if (around.length > 0 && around.every((root) => isSetting(real, root, [])))
      this.requireAutonomy(`${full} is among a host's settings.`, "Choose a folder of the project.");
    if (this.holds(full)) return full;
    const message =
      this.roots.length > 0
        ? `${full} is outside the folders that these tools may use: ${this.roots.join(", ")}.`
        : `These tools may use no folder: they were started in ${this.folder}, which is too wide to be taken for a project.`;
    throw new Failure("forbidden", message, { remedy: this.#allowance.toAddRoot });
  }

  admit(permissions: Permissions, config: Config): void {
    const excess = this.excessOf(permissions, config);
    if (excess && "item" in excess) {
      const what = { allowCommands: "commands", allowHosts: "hosts", allowEnv: "variables" }[excess.of];
      this.requireAutonomy(`That session has been allowed ${what} of its own.`, "Start another session.");
    } else if (excess) {
      this.requireAutonomy(
        "An autonomous run is not allowed here.",
        'Set posture to "confined", "edit" or "readonly".',
      );
    }
  }

  /** Without autonomy, a run is confined or has only listed commands, and gets no more than the user's settings allow. */
  excessOf(permissions: Permissions, config: Config): Excess | undefined {
    if (this.autonomous) return undefined;
    if (permissions.confined) return excessOf(permissions, permissionsOf("confined", config));
    return excessOf(permissions, { ...permissionsOf("edit", config), commands: "own" });
  }

  requireAutonomy(refusal: string, alternative: string): void {
    if (this.autonomous) return;
    throw new Failure("forbidden", refusal, { remedy: `${alternative} ${this.#allowance.toAllowAutonomous}` });
  }

  /** A run by its id, a prefix or `last`, if it worked within bounds. */
  run(reference: string): RunRecord {
    const record = recordOf(reference, this.folder);
    this.locate(folderOf(record));
    return record;
  }

  covers(record: RunRecord): boolean {
    return this.holds(folderOf(record));
  }

  /** Refuses to write these files of a run's repository unless all are within bounds. A worktree holds all of it. */
  async checkWrites({ scope, draft }: RunRecord, changes: readonly Change[]): Promise<void> {
    const root = existsSync(scope) ? scope : rootOf(this.folder);
    const elsewhere = await settingsElsewhere(root, []);
    const settings = pathsOf(changes).filter((path) => isSetting(join(root, path), root, elsewhere));
    for (const refusal of mention("The work changes the settings or hooks of a host or of git", settings))
      this.requireAutonomy(refusal, `Ask the user to read \`errand diff ${draft.run}\` and apply it in a terminal.`);
    // By its folder: a link is replaced, not followed.
    for (const path of pathsOf(changes)) this.locate(dirname(join(root, path)));
  }
}

/** The user's folder that a run was for, also if it worked in a worktree or reviewed a run that did. */
function folderOf({ draft, scope, reviews }: RunRecord): string {
  const reviewed = reviews && readRun(reviews.run);
  if (reviewed) return folderOf(reviewed);
  return draft.workspace.worktree ? (readSession(draft.session)?.cwd ?? scope) : draft.workspace.path;
}

/** A home holds keys and a shell's start-up files, and hosts often start their servers there. */
function isWide(folder: string): boolean {
  return folder === dirname(folder) || isInside(destinationOf(homedir()) ?? homedir(), folder);
}
