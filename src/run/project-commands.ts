import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { Project } from "../config/project.ts";
import { Failure } from "../core/failure.ts";
import { permissionsOf } from "../core/permissions.ts";
import { findSandbox } from "../sandbox/find.ts";
import type { Session } from "../store/sessions.ts";
import { criteriaOf, type Judging } from "./criteria.ts";
import type { FullRequest, Grant } from "./request.ts";

/** The commands that errand itself runs for a run. */
export interface Commands {
  /** What makes its worktree ready, and each copy for its proof. */
  setup: string | undefined;
  checks: string[];
  test: Judging | undefined;
  /** Whether they may run only in a sandbox. */
  needSandbox: boolean;
  warnings: string[];
}

/** A run's checks, with their names looked up, its test and its project's set-up. */
export async function commandsOf(
  request: FullRequest,
  project: Project,
  session: Session,
  grant: Grant | undefined,
): Promise<Commands> {
  const { config, file } = project;
  const { habits } = session;
  const checks = (request.checks ?? []).map((name) => {
    const command = (Object.hasOwn(config.checks, name) && config.checks[name]) || name;
    return Object.hasOwn(file.checks ?? {}, name) ? lineFor({ command, cwd: "" }, session) : command;
  });
  const mayEdit = permissionsOf(habits.posture).edits !== "none";
  const isJudged = (mayEdit || request.test) && !request.chat && !request.output;
  const test = isJudged ? criteriaOf(request, habits.test, project, [session.cwd, ...habits.addDirs]) : undefined;
  const setup = test || (session.worktree && (mayEdit || checks.length > 0)) ? file.setup : undefined;
  if (request.fix && checks.length === 0 && !test) {
    throw new Failure("usage", "There is no test or check whose failure could be fixed.", {
      remedy: "Add --test or --check, or leave out --fix. `errand init` gives a project a test.",
    });
  }
  // They run code that a calling model may have had written, so without a sandbox they are as good as `autonomous`.
  const needSandbox = Boolean(test || setup) && grant !== undefined && !grant.autonomous;
  const sandbox = needSandbox ? await findSandbox(process.env) : undefined;
  if (sandbox && "missing" in sandbox) {
    const warning = `The project's set-up and test were not run. For a calling model they need a sandbox, and ${sandbox.missing}`;
    return { setup: undefined, checks, test: undefined, needSandbox: false, warnings: [warning] };
  }
  if (!test || existsSync(join(session.scope, ".git"))) return { setup, checks, test, needSandbox, warnings: [] };
  if (request.test) throw needsGit(session.scope);
  const warning = `${session.scope} is no git repository, so the project's test ran as a plain check, and proves nothing.`;
  return { setup: undefined, checks: [...checks, test.command], test: undefined, needSandbox, warnings: [warning] };
}

/** A command as it is typed in a session's own folder. */
export function lineFor(
  { command, cwd }: Pick<Judging, "command" | "cwd">,
  session: Pick<Session, "cwd" | "scope">,
): string {
  const route = relative(session.cwd, join(session.scope, cwd));
  return route ? `cd ${route} && ${command}` : command;
}

export function needsGit(folder: string): Failure {
  return new Failure("usage", `A proof needs a git repository, and ${folder} is not in one that git accepts.`, {
    remedy: "Run `git init` there first, with a .gitignore for its dependencies.",
  });
}
