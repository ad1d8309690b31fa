import { join } from "node:path";
import { Failure } from "../core/failure.ts";
import { isAllowed } from "../core/judge.ts";
import { excessOf, type Permissions, type Posture, permissionsOf } from "../core/permissions.ts";
import type { Session } from "../store/sessions.ts";
import { readRecord, replace } from "../system/files.ts";
import { isInside } from "../system/paths.ts";

/** Holds the path of the enclosing run's limits. They are in a file because a warm agent outlives any one deadline. */
export const PARENT_VARIABLE = "ERRAND_PARENT";

const DEEPEST = 3;

/** What a run hands down to any errand that its agent starts. */
interface Limits {
  run: string;
  session: string;
  /** Its workspace and extra folders. */
  folders: string[];
  deadline: number;
  posture: Posture;
  allowCommands: string[];
  allowHosts?: string[];
  allowEnv?: string[];
  /** Its checks, its test and its set-up. */
  commands?: string[];
  /** 1 for a run that no other started. */
  depth: number;
}

/** The enclosing run's limits, and the file that holds them for as long as it lasts. */
export interface Parent extends Limits {
  file: string;
}

/** A run as it is weighed against its parent, or handed down to its children. */
interface Nested {
  id: string;
  agent: { id: string };
  session: Session;
  workspace: { path: string };
  permissions: Permissions;
  checks: string[];
  setup: string | undefined;
  test: { command: string } | undefined;
  looks?: boolean;
  deadline: number;
  parent: Parent | undefined;
}

/** Throws unless a run lies within the limits of the run that this process is part of. */
export function checkNesting(nested: Nested): void {
  const { parent, agent, session, permissions } = nested;
  if (!isInsideRun()) return;
  if (!parent) {
    throw refusal(
      "This errand was started inside a run whose limits cannot be read.",
      `If that run is over and this shell outlived it, unset ${PARENT_VARIABLE}.`,
    );
  }
  const { run, posture, folders, allowCommands } = parent;
  if (parent.depth >= DEEPEST)
    throw refusal(
      `Runs nest to a depth of ${DEEPEST}, and run ${run} is that deep.`,
      "Do the task in this run instead of handing it on.",
    );
  if (session.id === parent.session)
    throw refusal(`This would queue behind run ${run}, which is waiting for it.`, "Use another session.");

  const granted = permissionsOf(posture, parent);
  const excess = excessOf(permissions, granted);
  const notAllowed = (command: string): Failure =>
    refusal(`A run inside ${run} may not allow "${command}", since that run does not.`, "Leave that out.");
  if (excess && "item" in excess) throw notAllowed(excess.item);
  if (excess?.of === "commands" && permissions.commands === "own")
    throw notAllowed(`whatever ${agent.id}'s own settings allow`);
  if (excess)
    throw refusal(
      `A run inside ${run} may not be ${session.habits.posture}, since that run is ${posture}.`,
      `Choose --posture ${posture} or less.`,
    );

  const outside = [session.cwd, ...session.habits.addDirs].find((dir) => !folders.some((own) => isInside(dir, own)));
  if (outside && permissions.edits !== "none" && granted.edits !== "anywhere") {
    throw refusal(
      `A run inside ${run} may not write in ${outside}, since that run may not.`,
      "Work inside that run's workspace, or choose --posture readonly.",
    );
  }
  const isGranted = (command: string): boolean =>
    granted.commands === "any" || isAllowed(command, allowCommands) || (parent.commands ?? []).includes(command);
  const check = commandsIn(nested).find((command) => !isGranted(command));
  if (check) throw notAllowed(check);
}

export function limitsFile(scratch: string): string {
  return join(scratch, "parent.json");
}

export function handDown(scratch: string, run: Nested): void {
  const { id, session, workspace, permissions, deadline, parent } = run;
  const limits: Limits = {
    run: id,
    session: session.id,
    folders: [workspace.path, ...session.habits.addDirs],
    deadline,
    posture: session.habits.posture,
    allowCommands: permissions.allowCommands,
    allowHosts: permissions.allowHosts,
    allowEnv: permissions.allowEnv,
    // An agent that may not run its own checks may not have another run do so.
    commands: run.looks ? commandsIn(run) : [],
    depth: (parent?.depth ?? 0) + 1,
  };
  replace(limitsFile(scratch), JSON.stringify({ version: 1, ...limits }));
}

/** Whether this process was started by the agent of some run. */
export function isInsideRun(): boolean {
  return Boolean(process.env[PARENT_VARIABLE]);
}

/** The run that this process is part of, unless there is none or it is over. */
export function parentRun(): Parent | undefined {
  const file = process.env[PARENT_VARIABLE] ?? "";
  const limits = file ? readRecord<Limits>(file) : undefined;
  return limits && { ...limits, file };
}

export function isGoing({ run, file }: Parent): boolean {
  return readRecord<Limits>(file)?.run === run;
}

function commandsIn({ checks, setup, test }: Nested): string[] {
  return [...checks, ...(setup ? [setup] : []), ...(test ? [test.command] : [])];
}

function refusal(message: string, remedy: string): Failure {
  return new Failure("nesting", message, { remedy });
}
