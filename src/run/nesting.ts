import { join } from "node:path";
import { Failure } from "../core/failure.ts";
import { exceeds, type Posture } from "../core/permissions.ts";
import { isAllowed } from "../core/policy.ts";
import { readRecord, replace } from "../system/files.ts";
import { isInside } from "../system/paths.ts";

/** Holds the path of the enclosing run's limits. They are in a file because a warm agent outlives any one deadline. */
export const PARENT_VARIABLE = "ERRAND_PARENT";

const DEEPEST = 3;

/** What a run hands down to any errand that its agent starts. */
export interface Limits {
  run: string;
  session: string;
  /** Its workspace and extra folders. */
  folders: string[];
  deadline: number;
  posture: Posture;
  allowCommands: string[];
  /** 1 for a run that no other started. */
  depth: number;
}

export function limitsFile(scratch: string): string {
  return join(scratch, "parent.json");
}

export function handDown(scratch: string, limits: Limits): void {
  replace(limitsFile(scratch), JSON.stringify({ version: 1, ...limits }));
}

/** The limits of the run that this process is part of; "unknown" if there is one but it is over. */
export function parentLimits(): Limits | "unknown" | undefined {
  const path = process.env[PARENT_VARIABLE];
  return path ? (readRecord<Limits>(path) ?? "unknown") : undefined;
}

/** Where the enclosing run's limits are, for as long as it lasts. */
export interface Parent {
  run: string;
  file: string;
}

export function isGoing({ run, file }: Parent): boolean {
  return readRecord<Limits>(file)?.run === run;
}

export function checkNesting(
  parent: Limits | "unknown" | undefined,
  child: Pick<Limits, "session" | "folders" | "posture" | "allowCommands"> & { checks: readonly string[] },
): void {
  if (parent === undefined) return;
  if (parent === "unknown") {
    throw new Failure("nesting", "This errand was started inside a run whose limits cannot be read.", {
      remedy: `If that run is over and this shell outlived it, unset ${PARENT_VARIABLE}.`,
    });
  }
  if (parent.depth >= DEEPEST) {
    throw new Failure("nesting", `Runs nest to a depth of ${DEEPEST}, and run ${parent.run} is that deep.`, {
      remedy: "Do the task in this run instead of handing it on.",
    });
  }
  if (child.session === parent.session) {
    throw new Failure("nesting", `This would queue behind run ${parent.run}, which is waiting for it.`, {
      remedy: "Use another session.",
    });
  }
  if (exceeds(child.posture, parent.posture)) {
    throw new Failure(
      "nesting",
      `A run inside ${parent.run} may not be ${child.posture}, since that run is ${parent.posture}.`,
      {
        remedy: `Choose --posture ${parent.posture} or less.`,
      },
    );
  }
  if (parent.posture === "autonomous") return;
  const outside = child.folders.find((folder) => !parent.folders.some((own) => isInside(folder, own)));
  if (outside && child.posture !== "readonly") {
    throw new Failure("nesting", `A run inside ${parent.run} may not write in ${outside}, since that run may not.`, {
      remedy: "Work inside that run's workspace, or choose --posture readonly.",
    });
  }
  const wider =
    child.checks.find((command) => !isAllowed(command, parent.allowCommands)) ??
    child.allowCommands.find((prefix) => !parent.allowCommands.some((own) => `${prefix} `.startsWith(`${own} `)));
  if (wider) {
    throw new Failure("nesting", `A run inside ${parent.run} may not allow "${wider}", since that run does not.`, {
      remedy: "Leave that command out.",
    });
  }
}
