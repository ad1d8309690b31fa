import { existsSync } from "node:fs";
import { join } from "node:path";
import { hasEnded } from "../../store/events.ts";
import { layout } from "../../store/layout.ts";
import { readIfWhole } from "../../store/records.ts";
import { runsOf } from "../../store/sessions.ts";
import { removeForeign, replace } from "../../system/files.ts";
import { withLock } from "../../system/lock.ts";
import { destinationOf } from "../../system/paths.ts";
import { liesIn } from "./relocate.ts";

/** How a session's worktree was made ready. */
export interface Readiness {
  setup: string | null;
  /** The folders that can be deleted and made again. */
  dependencies: string[];
  /** Set from when their deletion begins until they are whole again. */
  freed?: true;
}

export function readReadiness(session: string): Readiness | undefined {
  return readIfWhole(layout.session(session, "ready.json"), { dependencies: "array" });
}

export function writeReadiness(session: string, readiness: Readiness): void {
  replace(layout.session(session, "ready.json"), JSON.stringify({ version: 1, ...readiness }));
}

/** Does `work` while nothing else frees or restores a session's dependencies. */
export function withDependencies<T>(session: string, work: () => Promise<T>): Promise<T> {
  return withLock(layout.session(session, "ready.json"), work);
}

/** Deletes the dependencies of a worktree that is idle. Its next run gets them back. */
export async function freeDependencies(session: string): Promise<void> {
  if (!readReadiness(session)?.dependencies.length) return;
  await withDependencies(session, async () => {
    if (runsOf(session).every(hasEnded)) removeDependencies(session);
  });
}

export function removeDependencies(session: string): void {
  const [readiness, root] = [readReadiness(session), destinationOf(layout.worktree(session))];
  if (!readiness || !root || !existsSync(root)) return;
  writeReadiness(session, { ...readiness, freed: true });
  for (const path of readiness.dependencies) if (liesIn(root, path)) removeForeign(join(root, path));
}
