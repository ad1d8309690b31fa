import { relative } from "node:path";
import type { Project } from "../config/project.ts";
import { Failure } from "../core/failure.ts";
import { type Posture, permissionsOf } from "../core/permissions.ts";
import { findSandbox } from "../sandbox/find.ts";
import type { Session } from "../store/sessions.ts";
import type { FullRequest, Grant } from "./request.ts";

/** The commands that errand itself runs for a run. */
export interface Commands {
  /** What makes its worktree ready. */
  setup: string | undefined;
  checks: string[];
  /** Whether the project's own are among these. */
  hasProjectCommands: boolean;
  /** Whether they may run only in a sandbox. */
  needSandbox: boolean;
  warnings: string[];
}

/** A run's checks, with their names looked up, and the test and the set-up of its project. */
export async function commandsOf(
  request: FullRequest,
  { config, file }: Project,
  session: Pick<Session, "cwd" | "scope" | "worktree"> & { posture: Posture },
  grant: Grant | undefined,
): Promise<Commands> {
  // The project's commands are written for its top folder.
  const atTop = (command: string): string =>
    session.cwd === session.scope ? command : `cd ${relative(session.cwd, session.scope)} && ${command}`;
  const named = (request.checks ?? []).map((name) => {
    const command = (Object.hasOwn(config.checks, name) && config.checks[name]) || name;
    return Object.hasOwn(file.checks ?? {}, name) ? atTop(command) : command;
  });
  const mayEdit = permissionsOf(session.posture).edits !== "none";
  const test = mayEdit && request.test !== false && !request.chat && !request.output ? file.test : undefined;
  const setup = session.worktree && (mayEdit || named.length > 0) ? file.setup : undefined;
  const checks = test && !named.includes(atTop(test)) ? [...named, atTop(test)] : named;
  if (request.fix && checks.length === 0) {
    throw new Failure("usage", "There is no check whose failure could be fixed.", {
      remedy: "Add --check, or leave out --fix.",
    });
  }
  const hasProjectCommands = Boolean(test || setup);
  // They run code that a calling model may have had written, so without a sandbox they are as good as `autonomous`.
  const needSandbox = hasProjectCommands && grant !== undefined && !grant.autonomous;
  const sandbox = needSandbox ? await findSandbox(process.env) : undefined;
  if (!sandbox || "program" in sandbox) return { setup, checks, hasProjectCommands, needSandbox, warnings: [] };
  const warning = `The project's set-up and test were not run. For a calling model they need a sandbox, and ${sandbox.missing}`;
  return { setup: undefined, checks: named, hasProjectCommands: false, needSandbox: false, warnings: [warning] };
}
