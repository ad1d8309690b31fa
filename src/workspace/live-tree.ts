import { existsSync, realpathSync, statSync } from "node:fs";
import { Failure } from "../core/failure.ts";
import type { Change } from "../core/receipt.ts";
import { layout } from "../store/layout.ts";
import { damaged, readWhole } from "../store/records.ts";
import { listFolder } from "../system/files.ts";
import { tryGit } from "../system/git.ts";
import { repositoryAt } from "../system/repository.ts";
import { replaceAndSync } from "../system/sync.ts";
import { type ApplyState, formatOf, readApplyState, withTreesOf } from "./apply-state.ts";
import { byproductTest, noteByproducts } from "./byproducts.ts";
import { withRealContent } from "./filters.ts";
import { keepDifference, namingWhatIsGone } from "./keep.ts";
import { withPrivateGitDir } from "./private-git-dir.ts";
import { walk } from "./stamps.ts";
import { fullStatusOf } from "./status.ts";
import { compareTrees, differences } from "./trees.ts";

/** The two ends of some work. */
export interface Span {
  base: string;
  tip: string;
}

/** Undefined if a session has no worktree yet. One whose record is damaged or missing throws. */
export function worktreeState(session: string): ApplyState | undefined {
  const file = layout.session(session, "ledger.json");
  const folder = layout.worktree(session);
  const wasMade = [folder, layout.session(session, "tip.json")].some((path) => existsSync(path));
  const isExpected = wasMade && !existsSync(layout.session(session, "making"));
  try {
    const state = readApplyState(file);
    if (state || !isExpected) return state;
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
  }
  throw damaged(file, existsSync(folder) ? folder : undefined);
}

/** What a worktree holds that the user's tree has not been given. If its folder is gone, that is what was last recorded. */
export async function pendingSpan(session: string, state: ApplyState): Promise<Span> {
  const isThere = listFolder(layout.worktree(session)).length > 0;
  const tip = state.update?.to ?? (isThere ? await liveTree(session, state) : recordedTip(session));
  const base = await withTreesOf(layout.session(session, "ledger.json"), state, async (git, repository) =>
    repository ? withRealContent(git, { ...repository, head: state.head }, state.base, tip) : state.base,
  );
  return { base, tip };
}

/** What is neither applied nor on a branch, as changes whose paths are bytes. */
export async function pending(session: string): Promise<Change[]> {
  const state = worktreeState(session);
  if (!state) return [];
  const { base, tip } = await pendingSpan(session, state);
  if (await isLanded(state, tip)) return [];
  return withTreesOf(layout.session(session, "ledger.json"), state, (git) =>
    namingWhatIsGone(git, [base, tip], () => compareTrees(git, base, tip)),
  );
}

/** The names, as bytes, that were not applied when the worktree was last recorded. It does not look at the worktree. */
export async function recordedUnapplied(session: string): Promise<string[]> {
  const state = worktreeState(session);
  if (!state || state.base === recordedTip(session) || (await isLanded(state, recordedTip(session)))) return [];
  const file = layout.session(session, "ledger.json");
  const found = await withTreesOf(file, state, (git) => differences(git, state.base, recordedTip(session)));
  return found.map(({ name }) => name);
}

/** Records a worktree as it is now, so that its work needs neither its folder nor the user's objects. */
export async function recordWorktree(session: string): Promise<void> {
  const state = worktreeState(session);
  if (!state) return;
  const { base, tip } = await pendingSpan(session, state);
  await withTreesOf(layout.session(session, "ledger.json"), state, async (git) => {
    await keepDifference(git, base, tip);
    if (base !== state.base) await keepDifference(git, state.base, base);
  });
  writeTip(session, tip);
}

/** Notes what has changed since the worktree was recorded, in files that are not the agent's, as made by checks. */
export async function noteChecksOutput(session: string): Promise<void> {
  const state = worktreeState(session);
  if (!state) return;
  const [recorded, { base, tip }] = [recordedTip(session), await pendingSpan(session, state)];
  const [before, now] = await withTreesOf(layout.session(session, "ledger.json"), state, (git) =>
    Promise.all([differences(git, state.base, recorded), differences(git, base, tip)]),
  );
  const agents = new Set(before.map(({ name }) => name));
  noteByproducts(
    session,
    now.flatMap(({ name }) => (agents.has(name) ? [] : name)),
  );
}

/** Whether all that was recorded is applied, and no file has been written since. It writes nothing. */
export function isUntouchedSinceApply(session: string): boolean {
  if (worktreeState(session)?.base !== recordedTip(session)) return false;
  const recordedAt = statSync(layout.session(session, "tip.json")).mtimeMs;
  const files = existsSync(layout.worktree(session)) ? walk(layout.worktree(session), undefined) : [];
  return [...files.values()].every(({ ctimeMs }) => ctimeMs <= recordedAt);
}

export function writeTip(session: string, tip: string): void {
  replaceAndSync(layout.session(session, "tip.json"), JSON.stringify({ version: 1, tip }));
}

export function recordedTip(session: string): string {
  const record = readWhole<{ tip: string }>(layout.session(session, "tip.json"), { tip: "string" });
  if (record) return record.tip;
  throw new Failure("not_found", `The worktree ${layout.worktree(session)} is gone, and its work was not recorded.`, {
    remedy: "Move it back there, or remove the session with --force.",
  });
}

/** Whether some branch or tag has a commit that holds all of the work. */
async function isLanded({ landed = [], root }: ApplyState, tip: string): Promise<boolean> {
  const commits = landed.filter((each) => each.tip === tip).map(({ commit }) => commit);
  if (commits.length === 0 || !existsSync(root)) return false;
  const args = ["for-each-ref", "--count=1", ...commits.map((commit) => `--contains=${commit}`)];
  return (await tryGit(args, { cwd: root })).stdout !== "";
}

/** A worktree's content now, less what its checks made. */
async function liveTree(session: string, state: ApplyState): Promise<string> {
  const root = realpathSync.native(layout.worktree(session));
  // Its link to the repository breaks when that is moved. The user's index knows as well what is sparse.
  const repository = (await repositoryAt(root)) ?? (await repositoryAt(state.root));
  const source = { root, repository, objects: layout.session(session, "objects"), objectFormat: formatOf(state) };
  const isByproduct = byproductTest(session);
  return withPrivateGitDir(source, async (git) => {
    // From the base, not from whatever the agent has made of its index.
    await git.run(["read-tree", "--reset", "-i", state.base]);
    const { present, gone, unread, nested } = await fullStatusOf(git, isByproduct);
    const inNested = nested.flatMap((folder) => [...walk(root, undefined, `${folder}/`).keys()]);
    await git.stage({
      present: [...present, ...unread.keys(), ...inNested.filter((name) => !isByproduct(name))],
      gone,
    });
    return git.writeTree();
  });
}
