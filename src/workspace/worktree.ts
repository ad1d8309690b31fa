import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { Failure } from "../core/failure.ts";
import type { Change, Receipt } from "../core/receipt.ts";
import { layout } from "../store/layout.ts";
import { readIfWhole } from "../store/records.ts";
import type { Session } from "../store/sessions.ts";
import { ifPresent, makeFolder, remove, replace } from "../system/files.ts";
import { fromBytes } from "../system/git.ts";
import { destinationOf, scopeOf } from "../system/paths.ts";
import { type Repository, repositoryAt } from "../system/repository.ts";
import { stoppedBy } from "../system/stop-signal.ts";
import { type ApplyState, writeApplyState } from "./apply-state.ts";
import { checkout, removeCheckout } from "./checkout.ts";
import { identityOf } from "./destination.ts";
import { keepDifference } from "./keep.ts";
import { noteChecksOutput, pending, recordedTip, recordWorktree, worktreeState, writeTip } from "./live-tree.ts";
import { type PrivateGitDir, withPrivateGitDir } from "./private-git-dir.ts";
import { type Preparation, type Prepared, prepare } from "./ready/prepare.ts";
import { readReadiness, removeDependencies, withDependencies, writeReadiness } from "./ready/readiness.ts";
import { type Roots, redirect } from "./ready/relocate.ts";
import { isManifest } from "./ready/setup-key.ts";
import { submoduleWork } from "./submodules.ts";
import { commitOrNothing, decoded, differences, LINK, withFilesOnDisk } from "./trees.ts";
import { type Base, filesOf, finishUpdate, updateWorktree } from "./update.ts";
import { imitate } from "./user-files.ts";

/** Where a session's agent works: in the user's folder, or at the same place in the session's worktree. */
export function workspaceOf({ id, cwd, scope, worktree }: Session): Receipt["workspace"] {
  if (!worktree) return { path: cwd, root: scope, worktree: false };
  const root = destinationOf(layout.worktree(id)) ?? layout.worktree(id);
  return { path: join(root, relative(scope, cwd)), root, worktree: true };
}

export function needsRepository(folder: string): Failure {
  return new Failure("usage", `A worktree needs a git repository, and ${folder} is not in one that git accepts.`, {
    remedy:
      "Run `git init` there first, or work in place, without a worktree. For that, `errand chat --no-worktree` opens a chat.",
  });
}

/**
 * Makes a session's worktree if it has none yet, from the user's tree as it is now: staged, unstaged
 * and untracked. With a `base`, it is made from that, or brought up to it. Either way it is then ready for work.
 * Only the session's keeper may call this.
 */
export async function ensureWorktree(session: Session, preparation: Preparation, base?: Base): Promise<void> {
  if (!session.worktree) return;
  const { root } = workspaceOf(session);
  const state = worktreeState(session.id);
  if (state) {
    if (existsSync(root)) {
      await finishUpdate(session.id, state);
      await prepareAgain(session, preparation);
      return base && bringUpTo(base, session, preparation);
    }
    throw new Failure("not_found", `The session's worktree ${root} has been deleted.`, {
      remedy: "Start a new session. `errand apply` still has the work that was recorded.",
    });
  }
  const repository = await repositoryOf(session);
  // What a killed keeper left half made.
  if (existsSync(root)) await removeCheckout(root, repository);
  replace(layout.session(session.id, "making"), "");
  const prepared = await makeWorktree(session, repository, preparation, base ?? {}).catch(async (error) => {
    await stoppedBy(undefined, () => removeCheckout(root, repository));
    throw error;
  });
  remove(layout.session(session.id, "making"));
  if (prepared.leftByproducts) await noteChecksOutput(session.id);
}

async function makeWorktree(
  session: Session,
  own: Repository,
  preparation: Preparation,
  from: Base,
): Promise<Prepared> {
  const repository = { ...own, head: from.commit ?? own.head };
  const { path, root } = workspaceOf(session);
  const objects = layout.session(session.id, "objects");
  const { tree, inner } = await filesOf(from, repository, objects);
  await checkout(from.work ?? tree, { repository, folder: root, objects });
  for (const each of inner) await imitate(each, join(root, relative(session.scope, each.root)));
  makeFolder(path);
  const tip = await withPrivateGitDir({ root, repository, objects }, (git) =>
    withLinksRedirected(git, repository, from.work ?? tree, { from: session.scope, to: root }),
  );
  const prepared = await prepare({ root, tree: tip, repository, objects, isFresh: true }, preparation);
  writeReadiness(session.id, { setup: preparation.setup?.command ?? null, dependencies: prepared.dependencies });
  writeTip(session.id, tip);
  writeApplyState(layout.session(session.id, "ledger.json"), {
    version: 1,
    root: session.scope,
    prefix: "",
    plain: false,
    identity: identityOf(repository.commonDir),
    head: repository.head,
    objects: "objects",
    base: from.work ? tree : tip,
    tip: null,
    applied: [],
  });
  return prepared;
}

/** Its dependencies follow, unless the files that name them are in conflict. */
async function bringUpTo(base: Base, session: Session, preparation: Preparation): Promise<void> {
  const [state, readiness] = [worktreeState(session.id), readReadiness(session.id)];
  if (!state) return;
  const { changed, conflicts } = await updateWorktree(session.id, state, base, await repositoryOf(session));
  if (!readiness?.setup || !changed.some(isManifest) || conflicts.some(isManifest)) return;
  writeReadiness(session.id, { ...readiness, freed: true });
  await prepareAgain(session, preparation);
}

/** Brings back dependencies that were freed, or installs them if the project's set-up is new to this worktree. */
async function prepareAgain(session: Session, preparation: Preparation): Promise<void> {
  const { id } = session;
  const setup = preparation.setup?.command ?? null;
  if (setup === null && !readReadiness(id)?.dependencies.length) return;
  await withDependencies(id, async () => {
    const last = readReadiness(id);
    if (!last?.freed && (setup === null || setup === last?.setup)) return;
    // Whatever a killed deletion or set-up left of them.
    removeDependencies(id);
    await recordWorktree(id);
    const [{ root }, objects] = [workspaceOf(session), layout.session(id, "objects")];
    const target = { root, tree: recordedTip(id), repository: await repositoryOf(session), objects, isFresh: false };
    // Even one that fails may have left files, which are not the agent's.
    const { dependencies } = await prepare(target, preparation).finally(() => noteChecksOutput(id));
    writeReadiness(id, { setup, dependencies });
  });
}

async function repositoryOf({ scope }: Session): Promise<Repository> {
  const repository = await repositoryAt(scope);
  if (repository) return repository;
  throw needsRepository(scope);
}

/** All that would be lost with a session's worktree. */
export async function unappliedChanges(session: string): Promise<Change[]> {
  return [...decoded(await pending(session), ""), ...(await submoduleWork(session))];
}

/** Deletes a session's worktree, whatever is in it, and git's note of it. `scope` is unknown if its record is damaged. */
export async function removeWorktree(session: string, scope: string | undefined): Promise<void> {
  const root = destinationOf(layout.worktree(session)) ?? layout.worktree(session);
  // The repository may have moved since, or the linked worktree that this one was made from may be gone.
  const applied = readIfWhole<ApplyState>(layout.session(session, "ledger.json"), { root: "string" });
  const [own, recorded, moved, here] = await Promise.all(
    [root, scope, applied?.root, ifPresent(scopeOf)].map((folder) => (folder ? repositoryAt(folder) : undefined)),
  );
  await removeCheckout(root, recorded ?? moved ?? (own && { ...own, root: own.commonDir }) ?? here);
  remove(layout.session(session, "ready.json"));
}

/** Also true of one whose removal was cut short, so that git still has a note of it. */
export function hasWorktree(session: string): boolean {
  return [layout.worktree(session), layout.session(session, "ready.json")].some((path) => existsSync(path));
}

/** Uncommitted links are copies too. A committed one is part of the project, and stays as it is. */
async function withLinksRedirected(
  git: PrivateGitDir,
  { head }: Repository,
  tree: string,
  roots: Roots,
): Promise<string> {
  const found = await differences(git, await commitOrNothing(git, head), tree);
  const links = found.filter(({ name, after }) => after.mode === LINK && redirect(fromBytes(name), roots));
  if (links.length === 0) return tree;
  await git.run(["read-tree", tree]);
  const redirected = await withFilesOnDisk(
    git,
    links.map(({ name }) => name),
  );
  await keepDifference(git, tree, redirected);
  return redirected;
}
