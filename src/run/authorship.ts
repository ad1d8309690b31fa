import { isAbsolute } from "node:path";
import { mention } from "../core/printable.ts";
import type { Receipt } from "../core/receipt.ts";
import { layout } from "../store/layout.ts";
import { readRecord, remove, replace } from "../system/files.ts";
import { noteChecksOutput, pending, recordWorktree } from "../workspace/live-tree.ts";
import { followRebase } from "../workspace/rebase.ts";
import { type Comparison, changesSince } from "../workspace/snapshot/snapshot.ts";
import { decoded, pathsOf } from "../workspace/trees.ts";
import { restoreSettings } from "./guard.ts";
import type { Job } from "./job.ts";
import { partOf, snapshotOf, wasOpened } from "./workspace.ts";

const REBASED = "The agent brought your newer commits into its worktree. They are not counted as its work.";

/** What a reader needs if the keeper dies. */
interface Note {
  /** The files that only checks have changed. */
  generated: string[];
  /** While checks run: the agent's changes before them. */
  found?: Comparison;
}

/** Tells the files that a run's agent changed from those that its checks, or the user's commits, did. */
export class Authorship {
  readonly #job: Job;
  readonly #byAgent = new Set<string>();
  readonly #byChecks = new Set<string>();
  #hasRebased = false;

  constructor(job: Job) {
    this.#job = job;
  }

  get warnings(): string[] {
    return mention("A check changed these files, which `diff`, `apply` and `undo` leave out", this.#generated);
  }

  /** Does a turn of the agent's, and returns its result and all that the agent has changed in this run. */
  async turn<T>(work: () => Promise<T>): Promise<[T, Comparison]> {
    const result = await (this.#byChecks.size > 0 ? this.#noting(this.#byAgent, work) : work());
    const found = await this.#job.windDown(async () =>
      this.#lessCommits(await changesOf(this.#job.id, this.#generated)),
    );
    for (const path of pathsOf(found.changes)) this.#byAgent.add(path);
    return [result, found];
  }

  /** Does a round of checks, on the agent's work as it was `found`. */
  async checks<T>({ changes, warnings }: Comparison, run: () => Promise<T>): Promise<T> {
    const { id, session } = this.#job.spec;
    const write = (note: Note): void => replace(partOf(id, "checks.json"), JSON.stringify(note));
    if (session.worktree) await this.#job.windDown(() => recordWorktree(session.id));
    write({ generated: this.#generated, found: { changes, warnings } });
    const result = await this.#noting(this.#byChecks, run);
    if (session.worktree) await this.#job.windDown(() => noteChecksOutput(session.id));
    write({ generated: this.#generated });
    return result;
  }

  /** Leaves out the user's own commits, if the agent has brought any into its worktree. */
  async #lessCommits(found: Comparison): Promise<Comparison> {
    const { session } = this.#job.spec;
    this.#hasRebased = (session.worktree && found.changes && (await followRebase(session))) || this.#hasRebased;
    if (!this.#hasRebased || !found.changes) return found;
    const touched = new Set(pathsOf(found.changes));
    const changes = decoded(await pending(session.id), "").filter(({ path }) => touched.has(path));
    const outside = found.changes.filter(({ path }) => isAbsolute(path));
    return { changes: [...changes, ...outside], warnings: [...found.warnings, REBASED] };
  }

  get #generated(): string[] {
    return [...this.#byChecks].filter((path) => !this.#byAgent.has(path));
  }

  /** Does `step`, and adds the files that it changed to `paths`. */
  async #noting<T>(paths: Set<string>, step: () => Promise<T>): Promise<T> {
    const job = this.#job;
    const folder = partOf(job.id, "step");
    await job.windDown(() => snapshotOf(job, folder));
    const result = await step();
    const { changes } = await job.windDown(async () => {
      for (const message of await restoreSettings(job.id)) job.recorder.record({ type: "warning", message });
      return changesSince(folder);
    });
    for (const path of pathsOf(changes)) paths.add(path);
    remove(folder);
    return result;
  }
}

/** The changes of a run that ended in some unplanned way, perhaps during its checks. */
export async function changesAtLoss({ run, session, workspace }: Receipt): Promise<Comparison> {
  const note = readRecord<Note>(partOf(run, "checks.json"));
  if (!note?.found) return changesOf(run, note?.generated ?? []);
  // If this fails, the checks' files count as work, which loses nothing.
  if (workspace.worktree) await noteChecksOutput(session).catch(() => {});
  return { ...note.found, warnings: [...note.found.warnings, ...(await restoreSettings(run))] };
}

/** None if the run never entered a workspace. */
async function changesOf(run: string, generated: readonly string[]): Promise<Comparison> {
  if (!wasOpened(run)) return { changes: [], warnings: [] };
  const restored = await restoreSettings(run);
  const { changes, warnings } = await changesSince(layout.run(run, "snapshot"), new Set(generated));
  return { changes, warnings: [...restored, ...warnings] };
}
