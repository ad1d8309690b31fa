import type { Proof } from "../../core/proof.ts";
import type { Change } from "../../core/receipt.ts";
import { fromBytes } from "../../system/git.ts";
import { withLock } from "../../system/lock.ts";
import { conflict } from "../../workspace/apply/obstacles.ts";
import { readApplyState, withTreesOf, writeApplyState } from "../../workspace/apply-state.ts";
import { moveBranch, unlandedFrom } from "../../workspace/branch.ts";
import { type AtCommit, commitChange } from "../../workspace/commit.ts";
import { filesOfCommit } from "../../workspace/commit-files.ts";
import { withRealContent } from "../../workspace/filters.ts";
import { pendingSpan } from "../../workspace/live-tree.ts";
import { merge } from "../../workspace/merge.ts";
import { includedPaths } from "../../workspace/ready/copies.ts";
import { compareTrees, decoded } from "../../workspace/trees.ts";
import type { Work } from "../../workspace/work.ts";
import { limitsOfWork } from "../prove/of-work.ts";
import { objectsOf } from "../prove/subject.ts";
import { judgeMerged, type Standard } from "./judge.ts";
import { commitMessage, type Description } from "./message.ts";
import { leftMarkers, type Setback } from "./setback.ts";

export interface Landing extends Standard, Description {
  branch: string;
  /** The repository at the branch's commit or, if there is no such branch yet, at the one that it starts from. */
  parent: AtCommit;
  isNewBranch: boolean;
  /** Commits it whatever the verdict, which the commit then states. */
  force?: boolean | undefined;
  /** Called just before the branch moves. It must throw, or wait, if that is checked out. */
  beforeMoving(landed: Landed): Promise<void>;
}

export interface Landed {
  /** Null if the branch has all of the work already. */
  commit: string | null;
  changes: Change[];
  proof?: Proof | undefined;
}

/**
 * Merges some work with a branch, proves the result, and only then moves the branch to a commit of it.
 * Undefined if somebody else moved the branch meanwhile.
 */
export async function land(work: Work, landing: Landing): Promise<Landed | { setback: Setback } | undefined> {
  const { record, file, state } = work;
  const { branch, parent, isNewBranch, force } = landing;
  const markers = await leftMarkers(work);
  if (markers) return { setback: markers };
  const start = await unlandedFrom(state, parent.head);
  const { base, tip } =
    state.tip === null
      ? await pendingSpan(record.draft.session, { ...state, base: start })
      : { base: start, tip: state.tip };
  const objects = objectsOf(work);
  const files = await filesOfCommit(parent, parent.head, objects);
  return withTreesOf(file, state, async (git) => {
    const before = await withRealContent(git, parent, files.tree, tip);
    const merged = await merge(git, base, before, tip);
    if ("conflicts" in merged) return { setback: { kind: "conflict", files: merged.conflicts } };
    if (merged.tree === before) return { commit: null, changes: [] };
    const changes = await compareTrees(git, before, merged.tree);
    await refuseIgnored(work, changes, landing);
    const { proof, setback } = await judgeMerged(
      work,
      { before, after: merged.tree, objects, head: parent.head },
      landing,
    );
    if (setback && !force) return { setback };

    const message = commitMessage(landing, record.draft, proof?.verdict);
    const commit = await commitChange(git, parent, { base: before, tip: merged.tree }, message);
    // First, since it counts only once a branch has the commit.
    await withLock(state.root, async () => {
      const now = readApplyState(file) ?? state;
      writeApplyState(file, { ...now, landed: [...(now.landed ?? []), { commit, tip }] });
    });
    const landed = { commit, changes: decoded(changes, state.prefix), proof };
    await landing.beforeMoving(landed);
    return (await moveBranch(parent, branch, isNewBranch ? undefined : parent.head, commit)) ? landed : undefined;
  });
}

/** A worktree's copy of the user's `.env` looks like work once the agent stops git from ignoring it. */
async function refuseIgnored(work: Work, changes: readonly Change[], landing: Landing): Promise<void> {
  const { config, scope } = limitsOfWork(work, landing).project;
  const copied = [...config.worktreeCopy, ...(await includedPaths(scope))].map((path) => path.replace(/\/*$/, "/"));
  const isCopied = (name: string): boolean => copied.some((path) => `${fromBytes(name)}/`.startsWith(path));
  const names = changes.filter(({ status, path }) => status === "added" && isCopied(path)).map(({ path }) => path);
  if (names.length > 0)
    throw conflict("the commit would hold ignored files of yours", names, "Have the agent put the ignore rules back.");
}
