import { findBatch } from "../../api/batches.ts";
import { listRuns, openRun, openUnfinished, type RunSummary, readLog } from "../../api/runs.ts";
import { tell } from "../../api/tell.ts";
import { tallyOf } from "../../core/batch.ts";
import { DELIVERIES } from "../../core/event.ts";
import { Failure } from "../../core/failure.ts";
import { isOver } from "../../core/outcome.ts";
import { counted, oneLine, printableJson, spelledOut } from "../../core/printable.ts";
import { dollars } from "../../core/usage.ts";
import { canApprove } from "./approver.ts";
import { showBatch } from "./batch-table.ts";
import { ago, elapsedOf, styleOf } from "./format.ts";
import type { Json } from "./options.ts";
import { readInput } from "./prompt.ts";
import { printReceipt } from "./summary.ts";
import { type Row, styled, type Terminal } from "./terminal.ts";

export async function runsCommand(
  { out, err }: Terminal,
  options: Json & { limit: number; here: boolean },
): Promise<void> {
  const runs = await listRuns({
    limit: options.limit,
    here: options.here,
    onDamage: ({ message }) => err.warn(message),
  });
  if (options.json) return out.json(runs);
  if (runs.length === 0) return err.line('No runs yet. Start one with `errand run "…"`.');
  out.table([
    styled("dim", ["RUN", "SESSION", "OUTCOME", "AGENT", "STARTED", "TOOK", "USAGE", "UNAPPLIED", "TASK"]),
    ...runs.map(
      (run): Row => [
        run.run,
        oneLine(run.name ?? "-", 24),
        [run.queuedBehind ? "queued" : run.outcome, styleOf(run.outcome)],
        run.agent,
        ago(run.startedAt),
        elapsedOf(run),
        spentBy(run),
        run.unapplied ? [counted(run.unapplied, "file"), "yellow"] : "-",
        oneLine(run.title, out.isTerminal ? Math.max(20, out.width - 95) : 100),
      ],
    ),
  ]);
}

function spentBy({ usage: { input, output, costUsd } }: RunSummary): string {
  const tokens = (input ?? 0) + (output ?? 0);
  const amount = tokens < 10_000 ? `${tokens}` : `${Math.round(tokens / 1000)}k`;
  return output === null ? "-" : `${amount} tokens${costUsd ? ` ${dollars(costUsd)}` : ""}`;
}

export async function showCommand({ out }: Terminal, reference: string, { json }: Json): Promise<void> {
  const batch = await findBatch(reference)?.receipt();
  if (batch) return json ? out.json(batch) : showBatch(out, batch);
  const receipt = await openRun(reference).receipt();
  if (json) out.json(receipt);
  else printReceipt(out, receipt);
}

export async function logsCommand(
  { out }: Terminal,
  reference: string,
  { follow, json }: Json & { follow: boolean },
): Promise<void> {
  const log = readLog(reference, follow);
  if (!log) {
    throw new Failure("not_found", `The log of run ${reference} has expired.`, {
      remedy: `\`errand show ${reference}\` still has its receipt. Config \`keepLogs\` sets how long logs stay.`,
    });
  }
  if (json) out.write('"');
  for await (const piece of log) {
    out.write(json ? printableJson(piece).slice(1, -1) : out.paint(undefined, piece));
    await out.drained();
  }
  if (json) out.write('"\n');
}

export async function cancelCommand({ out }: Terminal, reference: string, { json }: Json): Promise<void> {
  const batch = await findBatch(reference)?.cancel();
  if (batch)
    return json ? out.json(batch) : out.line(`Batch ${batch.batch} has ended, as ${batch.outcome}: ${tallyOf(batch)}.`);
  const [handle = openRun(reference), ...queued] = openUnfinished(reference);
  // From the last, so that none of them starts when the one before it ends.
  for (const each of queued.reverse()) await each.cancel();
  const before = await handle.receipt();
  const receipt = isOver(before.outcome) ? before : await handle.cancel();
  if (json) out.json(receipt);
  else if (receipt !== before && receipt.outcome === "cancelled") out.line(`Run ${handle.id} is cancelled.`);
  else out.line(`Run ${handle.id} had already ended: ${receipt.outcome}.`);
}

export async function tellCommand(
  terminal: Terminal,
  reference: string,
  text: string | undefined,
  { json }: Json,
): Promise<void> {
  const told = await tell(reference, (await readInput(terminal, text, undefined, {})).prompt);
  if (json) terminal.out.json(told);
  else terminal.out.line(`Run ${told.run}: ${DELIVERIES[told.delivery]}`);
}

export async function decideCommand(
  terminal: Terminal,
  reference: string,
  { allowed, approval, json }: Json & { allowed: boolean; approval: string | undefined },
): Promise<void> {
  const [handle = openRun(reference)] = openUnfinished(reference);
  // The agent that started a supervised run has a shell too, and must not approve its own delegate.
  if (allowed && !canApprove(terminal)) {
    throw new Failure("no_terminal", "Approving needs a person at a terminal.", {
      remedy: `Run \`errand approve ${handle.id}\` in a terminal yourself.`,
    });
  }
  const decided = await handle.decide(allowed, approval);
  const receipt = await handle.receipt();
  if (!decided) {
    const message = `Run ${handle.id} is not waiting for ${approval ? `approval ${approval}` : "an approval"}.`;
    throw new Failure("not_found", message, {
      remedy: `It is ${receipt.outcome}; see \`errand show ${handle.id}\`.`,
    });
  }
  if (json) terminal.out.json(receipt);
  else terminal.out.line(`${allowed ? "Approved" : "Denied"} ${decided.tool}: ${spelledOut(decided.detail)}`);
}
