import { statSync } from "node:fs";
import { listBatches } from "../../api/batches.ts";
import { type RunSummary, summaryOf } from "../../api/runs.ts";
import type { BatchReceipt } from "../../core/batch.ts";
import { isOver } from "../../core/outcome.ts";
import { layout } from "../../store/layout.ts";
import { type RunRecord, recentRuns } from "../../store/runs.ts";
import { type Need, needsOf } from "./needs.ts";

const [MOST_BATCHES, MOST_RUNS] = [10, 50];

export interface Overview {
  needs: Need[];
  batches: BatchReceipt[];
  /** Those outside the batches. */
  runs: ListedRun[];
}

export interface ListedRun extends RunSummary {
  /** The repository or folder that it belongs to. */
  scope: string;
  /** When its session's records last changed. */
  stamp: number | undefined;
}

/** Reads what the board lists. It remembers each run that is over, since counting its unapplied files takes git. */
export class Overviews {
  #runs: ListedRun[] = [];

  async current(): Promise<Overview> {
    const batches = await listBatches({ limit: MOST_BATCHES });
    const rank = ({ outcome, startedAt }: BatchReceipt): string => `${Number(outcome === "running")} ${startedAt}`;
    batches.sort((a, b) => rank(b).localeCompare(rank(a)));
    const inBatch = new Set(batches.flatMap(({ tasks }) => tasks.flatMap(({ runs }) => runs)));
    const runs: ListedRun[] = [];
    for (const record of recentRuns()) {
      if (!inBatch.has(record.draft.run)) runs.push(await this.#listed(record));
      if (runs.length >= MOST_RUNS) break;
    }
    this.#runs = runs;
    return { needs: needsOf(batches, runs), batches, runs };
  }

  async #listed(record: RunRecord): Promise<ListedRun> {
    const stamp = statSync(layout.session(record.draft.session), { throwIfNoEntry: false })?.mtimeMs;
    const last = this.#runs.find(({ run }) => run === record.draft.run);
    if (last && last.stamp === stamp && isOver(last.outcome)) return last;
    return { ...(await summaryOf(record)), scope: record.scope, stamp };
  }
}
