import { existsSync } from "node:fs";
import { join, parse } from "node:path";
import type { BatchRequest } from "../../core/batch.ts";
import { Failure } from "../../core/failure.ts";
import { mention } from "../../core/printable.ts";
import type { Grant } from "../../run/request.ts";
import { batchOfBranch, unusedBatchId } from "../../store/batches.ts";
import { layout } from "../../store/layout.ts";
import { fromBytes } from "../../system/git.ts";
import { destinationOf } from "../../system/paths.ts";
import type { Repository } from "../../system/repository.ts";
import { checkBranchName, commitAt, isAncestor, refOf, requireNotCheckedOut } from "../../workspace/branch.ts";
import { filteredAmong } from "../../workspace/filters.ts";
import { withPrivateGitDir } from "../../workspace/private-git-dir.ts";
import { stateInside } from "../../workspace/snapshot/site.ts";
import { statusOf } from "../../workspace/status.ts";
import { taskCommits } from "../landed.ts";
import { type Plan, readPlan } from "../plan.ts";

const PREFIX = "errand/";

/** The branch that a batch lands on. If it is there already, so is the batch, which then resumes. */
export async function placeBranch(
  request: BatchRequest,
  repository: Repository,
  grant: Grant | undefined,
): Promise<Pick<Plan, "id" | "branch" | "base" | "move" | "warnings">> {
  const { root } = repository;
  const branch = branchOf(request);
  await checkBranchName(root, branch);
  if (grant?.autonomous === false && !branch.startsWith(PREFIX))
    throw new Failure("forbidden", `These tools may not move the branch ${branch}.`, {
      remedy: `Give one that starts with ${PREFIX}.`,
    });
  await requireNotCheckedOut(repository, branch);
  const base = await commitAt(root, request.base ?? "HEAD");
  if (!base) throw usage(`There is no commit "${request.base}".`, "Give --base a branch, a tag or a commit.");
  const tip = await commitAt(root, refOf(branch));
  if (!tip)
    return {
      id: unusedBatchId(),
      branch,
      base,
      move: { to: base },
      warnings: await uncommitted(repository, request.file),
    };

  const earlier = readPlan(batchOfBranch(root, branch) ?? "-");
  if (earlier?.file && !request.branch && existsSync(earlier.file) && earlier.file !== request.file)
    throw usage(`The branch ${branch} is that of ${earlier.file}.`, "Give this file its own, with --branch.");
  // Nothing has landed, or the user has merged it all. They have probably committed what the batch was missing.
  if (earlier && (await isAncestor(root, tip, base))) {
    const warnings = await uncommitted(repository, request.file);
    return {
      id: earlier.id,
      branch,
      base: tip === earlier.base ? base : earlier.base,
      move: { from: tip, to: base },
      warnings,
    };
  }
  const hasBase = await isAncestor(root, base, tip);
  if (request.base && !hasBase)
    throw usage(
      `The branch ${branch} exists already, and does not have ${request.base}.`,
      "Give another --branch, or delete that one.",
    );
  const warnings = hasBase
    ? []
    : [`The branch ${branch} exists already and lacks your newer commits, so the tasks do too.`];
  if (earlier) return { id: earlier.id, branch, base: earlier.base, warnings };
  // The records may have been pruned, or be on another machine. The commits still say which tasks they are.
  const [newest] = await taskCommits(root, branch, base);
  const isFree = newest && (!existsSync(layout.batch(newest.batch)) || batchOfBranch(root, branch) === newest.batch);
  return isFree ? { id: newest.batch, branch, base, warnings } : { id: unusedBatchId(), branch, base: tip, warnings };
}

export function branchOf({ branch, file }: BatchRequest): string {
  if (branch) return branch;
  if (!file) throw usage("A list of tasks has no file to name its branch after.", "Give a branch.");
  return (
    PREFIX +
    (parse(file)
      .name.match(/[\p{L}\p{M}\p{N}_-]+(\.(?!lock$)[\p{L}\p{N}]+)*/gu)
      ?.join("-") ?? "tasks")
  );
}

async function uncommitted(repository: Repository, file: string | undefined): Promise<string[]> {
  const { root } = repository;
  const { present, gone, staged } = await withPrivateGitDir({ root, repository }, (git) =>
    statusOf(git, stateInside(root)),
  );
  const own = [file && destinationOf(file), join(root, ".errand.json")];
  // Without its filter, such a file may only seem to differ.
  const filtered = await filteredAmong(root, present);
  const names = [...staged, ...present.filter((name) => !filtered.includes(name)), ...gone]
    .map(fromBytes)
    .filter((name) => !own.includes(join(root, name)));
  return mention("The tasks start from a commit, so they do not see your uncommitted changes to", names);
}

function usage(message: string, remedy: string): Failure {
  return new Failure("usage", message, { remedy });
}
