import { relative } from "node:path";
import type { Project } from "../config/project.ts";
import { Failure } from "../core/failure.ts";
import type { Criteria } from "../core/proof.ts";
import type { ProofOptions } from "../core/request.ts";
import { existingFolder, isInside, slashed } from "../system/paths.ts";

/** What a change is judged by, and the folder that the command runs in, from the repository's top. */
export interface Judging extends Criteria {
  cwd: string;
}

/**
 * The test that some options ask for, over that of the `last` run in their session, over the project's own.
 * `folders` are the workspace and its extra ones. Undefined if there is no test.
 */
export function criteriaOf(
  options: ProofOptions,
  last: Judging | false | undefined,
  { file, scope }: Pick<Project, "file" | "scope">,
  folders: readonly string[],
): Judging | undefined {
  const { test, mayEdit = [], mayFail = [], keepTests, holdout } = options;
  const earlier = last || undefined;
  const command = test ?? (last === false ? undefined : (earlier?.command ?? file.test));
  if (!command) {
    if (mayEdit.length + mayFail.length === 0 && !keepTests && holdout === undefined) return undefined;
    throw noTest("The options for a proof need a test, and there is none.");
  }
  // The project's own is written for its top folder.
  const usual =
    command === file.test ? { cwd: "", junit: file.junit } : { cwd: slashed(relative(scope, folders[0] ?? scope)) };
  const { cwd, junit } = { junit: undefined, ...(command === earlier?.command ? earlier : usual) };
  const all = (...lists: (string[] | undefined)[]): string[] => [...new Set(lists.flatMap((list) => list ?? []))];
  return {
    command,
    cwd,
    junit,
    // The proof is of the whole session, so what an earlier run was allowed still counts.
    mayEdit: all(file.mayEdit, earlier?.mayEdit, mayEdit),
    mayFail: all(file.mayFail, earlier?.mayFail, mayFail),
    keepTests: keepTests ?? earlier?.keepTests ?? false,
    holdout: outsideOf([scope, ...folders], holdout ?? earlier?.holdout),
  };
}

export function noTest(message: string): Failure {
  return new Failure("usage", message, {
    remedy: "Run `errand init` to give the project one. Or name a command with --test.",
  });
}

function outsideOf(folders: readonly string[], given: string | undefined): string | undefined {
  const holdout = given === undefined ? undefined : existingFolder(given, "The folder of held-out tests");
  if (!holdout || !folders.some((folder) => isInside(holdout, folder) || isInside(folder, holdout))) return holdout;
  throw new Failure(
    "usage",
    `The held-out tests in ${holdout} are not apart from the workspace, where the agent can read.`,
    {
      remedy: "Move them to a folder of their own, outside the repository.",
    },
  );
}
