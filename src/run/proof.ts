import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { Prover } from "../checks/proof/prover.ts";
import type { Judged } from "../checks/proof/verdict.ts";
import { problemOf } from "../core/failure.ts";
import { layout } from "../store/layout.ts";
import { readWhole } from "../store/records.ts";
import type { Session } from "../store/sessions.ts";
import { makeFolder, removeForeign, replace } from "../system/files.ts";
import { markerOf } from "../system/platform/index.ts";
import { type Repository, repositoryAt } from "../system/repository.ts";
import { startOf } from "../workspace/apply-state.ts";
import { pendingSpan, recordedTip, type Span, worktreeState } from "../workspace/live-tree.ts";
import { bringAlong, includedPaths } from "../workspace/ready/copies.ts";
import { isUntouchedSince } from "../workspace/stamps.ts";
import { recordUserFiles } from "../workspace/user-files.ts";
import type { Job } from "./job.ts";
import { limitsFile, PARENT_VARIABLE } from "./nesting.ts";
import { needsGit } from "./project-commands.ts";

/** The proof of one run's work, from before its agent starts to its last fix. */
export interface RunProof {
  /** Starts the old code's tests, which then run while the agent works. */
  begin(): Promise<void>;
  /** Records the work as it is now, and returns what proves that. Checks come in between, and may leave files. */
  record(): Promise<() => Promise<Judged>>;
  close(): Promise<void>;
}

/** Where a session in place began. Once a run has touched the `ignored` files, their earlier copies are kept too. */
interface Start {
  tree: string;
  ignored?: string[] | undefined;
}

/** Takes all that a run's proof will need from the user's tree, so its workspace must be ready and its agent not yet started. */
export async function openProof(job: Job): Promise<RunProof | undefined> {
  const { id, spec, keeper, recorder } = job;
  const { test, testSandbox, session, setup } = spec;
  if (!test || !testSandbox) return undefined;
  const users = await repositoryAt(session.scope);
  if (!users) throw needsGit(session.scope);
  const repository = session.branch ? { ...users, head: worktreeState(session.id)?.head } : users;
  const [folder, objects] = [layout.keeper(session.id, keeper, "proof"), layout.session(session.id, "objects")];
  const start = session.worktree ? undefined : await startInPlace(session.id, repository);
  const from = start ? layout.session(session.id, "ignored") : join(folder, "ignored");
  const takenAt = Date.now();
  const paths =
    start?.ignored ??
    (await setAside([...spec.config.worktreeCopy, ...(await includedPaths(session.scope))], session.scope, from));
  const writeStart = (ignored: Start["ignored"]): void =>
    replace(layout.session(session.id, "start.json"), JSON.stringify({ version: 1, ...start, ignored }));
  if (start) writeStart(paths);

  const conditions = {
    ...{ repository, objects, folder, setup, cwd: test.cwd, ignored: { from, paths }, policy: testSandbox.policy },
    // A marker of its own, or the end of the agent's processes would be that of the old code's tests too.
    env: { ...testSandbox.env, [proofMarker(keeper)]: "1", [PARENT_VARIABLE]: limitsFile(job.scratch) },
    ...{ secrets: job.secrets, deadline: spec.deadline, graceMs: job.graceMs, logs: layout.run(id, "checks") },
    onRefusal: (host: string) => recorder.refused(host),
  };
  const spanNow = async (): Promise<Span> =>
    start ? { base: start.tree, tip: (await recordUserFiles(repository, objects)).tree } : sessionSpan(session);
  const made = worktreeState(session.id);
  // Only earlier work can make the old tree differ from the one that the worktree was made of.
  const untouched = made && startOf(made) === recordedTip(session.id) ? startOf(made) : undefined;
  const prover = new Prover(start?.tree ?? untouched ?? (await spanNow()).base, test, conditions, job.signal);
  let head = made?.head;
  prover.onRun = (name) => recorder.record({ type: "test", name, command: test.command });
  return {
    begin: () => prover.begin((error) => job.stop(problemOf(error))),
    async record() {
      const { base, tip } = await spanNow();
      return async () => {
        // The agent may have rebased its worktree.
        if (worktreeState(session.id)?.head !== head) await prover.beginAgain(base);
        head = worktreeState(session.id)?.head;
        return prover.prove(tip);
      };
    },
    async close() {
      await prover.close();
      const isNeeded = start?.ignored || paths.some((path) => !isUntouchedSince(takenAt, session.scope, path));
      if (!start || isNeeded) return;
      writeStart(undefined);
      removeForeign(from);
    },
  };
}

/** All that a session has done in its worktree, applied or not. */
export function sessionSpan({ id }: Pick<Session, "id">): Promise<Span> {
  const state = worktreeState(id);
  if (!state) throw new Error(`The session ${id} has no worktree.`);
  return pendingSpan(id, { ...state, base: startOf(state) });
}

/** The ignored files that a session in place has kept from before its agent touched them. */
export function keptIgnored(session: string): { from: string; paths: string[] } | undefined {
  const paths = readStart(session)?.ignored;
  return paths && { from: layout.session(session, "ignored"), paths };
}

export function proofMarker(keeper: string): string {
  return markerOf(`${keeper}_proof`);
}

function readStart(session: string): Start | undefined {
  return readWhole(layout.session(session, "start.json"), { tree: "string" });
}

async function startInPlace(session: string, repository: Repository): Promise<Start> {
  return readStart(session) ?? { tree: (await recordUserFiles(repository, layout.session(session, "objects"))).tree };
}

async function setAside(paths: string[], from: string, to: string): Promise<string[]> {
  removeForeign(to);
  const present = paths.filter((path) => existsSync(join(from, path)));
  if (present.length === 0) return [];
  makeFolder(to);
  await bringAlong(present, { from, to: realpathSync.native(to) });
  return present;
}
