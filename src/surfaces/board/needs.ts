import type { RunSummary } from "../../api/runs.ts";
import type { BatchReceipt } from "../../core/batch.ts";
import { isOver } from "../../core/outcome.ts";
import { counted } from "../../core/printable.ts";
import { storedReceipt } from "../../store/runs.ts";

/** Most urgent first. */
const KINDS = ["waiting", "stopped", "failed", "ready"] as const;
/** Long enough for a weekend. After that a failure has been seen, or is not going to be. */
const FRESH_MS = 3 * 86_400_000;

/** Something that goes no further without a person. */
export interface Need {
  kind: (typeof KINDS)[number];
  title: string;
  why: string;
  run?: string | undefined;
}

export function needsOf(batches: readonly BatchReceipt[], runs: readonly RunSummary[]): Need[] {
  // A follow-up has taken over from the runs before it.
  const newest = runs.filter(
    (run) => !isOver(run.outcome) || run === runs.find(({ session }) => session === run.session),
  );
  const needs = [...batches.filter(isFresh).flatMap(needsOfBatch), ...newest.flatMap(needOfRun)];
  return needs.sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind));
}

function needsOfBatch({ branch, outcome, error, tasks }: BatchReceipt): Need[] {
  const isStopped = error && outcome !== "check_failed" && error.code !== "cancelled";
  return [
    ...(isStopped ? [{ kind: "stopped", title: branch, why: `${error.message} ${error.remedy}` } as const] : []),
    ...tasks.flatMap(({ title, state, reason, activity, needsPerson, session, runs }): Need[] =>
      needsPerson || state === "failed"
        ? [
            {
              kind: needsPerson ? "waiting" : "failed",
              title,
              why: reason ?? `It is ${activity}.`,
              run: session ?? runs.at(-1),
            },
          ]
        : [],
    ),
  ];
}

function needOfRun(summary: RunSummary): Need[] {
  const { run, title, outcome, unapplied } = summary;
  if (outcome === "waiting") return [{ kind: "waiting", title, why: "It is waiting for an approval.", run }];
  if (outcome === "completed")
    return unapplied ? [{ kind: "ready", title, why: `${counted(unapplied, "file")} to apply.`, run }] : [];
  if (outcome === "running" || outcome === "cancelled" || !isFresh(summary)) return [];
  return [{ kind: "failed", title, why: storedReceipt(run)?.error?.message ?? outcome, run }];
}

function isFresh({ endedAt }: { endedAt: string | null }): boolean {
  return endedAt === null || Date.now() - Date.parse(endedAt) < FRESH_MS;
}
