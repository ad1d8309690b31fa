import { launchBatch, previewBatch } from "../../api/batch.ts";
import { type BatchHandle, type BatchReceipt, type BatchRequest, exitCodeOfBatch } from "../../core/batch.ts";
import { problemOf } from "../../core/failure.ts";
import { counted, oneLine, printableJson } from "../../core/printable.ts";
import { alarm, withTimeLimit } from "../../system/timing.ts";
import { BatchView } from "./batch-live.ts";
import { printBatch } from "./batch-table.ts";
import type { Reporting } from "./follow.ts";
import { Signals } from "./signals.ts";
import { styled, type Terminal } from "./terminal.ts";

/** How long `--detach` stays for the result of the base's tests, which the user should hear before they leave. */
const BASE_TESTS_MS = 30_000;

type BatchOptions = BatchRequest &
  Pick<Reporting, "json" | "quiet"> & { detach?: boolean; dryRun?: boolean; runTimeout?: number };

export async function batchCommand(terminal: Terminal, file: string, options: BatchOptions): Promise<number> {
  const { out, err } = terminal;
  const { json, quiet, detach, dryRun, runTimeout, ...fields } = options;
  const request = { ...fields, file, runTimeoutMs: runTimeout };
  if (dryRun) return preview(terminal, request, json);
  const signals = new Signals();
  const { handle, wasAtWork } = await launchBatch(request);
  const first = await handle.receipt();
  if (!quiet)
    err.line(`errand: batch ${handle.id} (${counted(first.tasks.length, "task")}, on ${first.branch})`, "dim");
  if (wasAtWork) err.warn("This batch is at work already, and goes on with the file and the options that it had.");
  if (!detach)
    return reportBatch(terminal, await watchBatch(terminal, handle, { quiet, signals, owns: true }), options);

  if (!json) out.line(handle.id);
  const receipt = await afterBaseTests(handle, AbortSignal.any([signals.leaving, signals.interrupted]));
  if (json) out.json(receipt);
  if (!quiet) for (const warning of receipt.warnings) err.warn(warning);
  if (receipt.outcome !== "failed" || !receipt.error) return 0;
  err.problem(receipt.error);
  return exitCodeOfBatch(receipt);
}

interface Watching extends Pick<Reporting, "quiet"> {
  signals: Signals;
  /** Whether this command started the batch. Only then does Ctrl-C cancel it. */
  owns: boolean;
  timeoutMs?: number | undefined;
}

/** Shows a batch as it goes, until it ends or this process must leave. */
export async function watchBatch({ err }: Terminal, handle: BatchHandle, watching: Watching): Promise<BatchReceipt> {
  const { signals, owns, timeoutMs, quiet } = watching;
  const view = quiet ? undefined : new BatchView(err);
  const disarm = timeoutMs === undefined ? undefined : alarm(Date.now() + timeoutMs, () => signals.leave());
  signals.onInterrupt(() => {
    if (!owns) return signals.leave();
    view?.note("Cancelling. Press Ctrl-C again to leave without waiting.");
    handle.cancel({ signal: signals.leaving }).catch((error) => {
      err.problem(problemOf(error), "errand: it was not cancelled");
      signals.leave();
    });
  });
  for await (const receipt of handle.updates({ signal: signals.leaving })) view?.show(receipt);
  disarm?.();
  view?.close();
  return handle.receipt();
}

/** Prints a batch's receipt as a command's result, and returns the exit code. */
export function reportBatch({ out, err }: Terminal, receipt: BatchReceipt, { json, events, quiet }: Reporting): number {
  const { batch, outcome, error } = receipt;
  if (events) out.write(`${printableJson(receipt)}\n`);
  else if (json) out.json(receipt);
  else printBatch(out, receipt);
  if (error) err.problem(error, `errand: ${outcome}`);
  if (outcome === "running" && !quiet)
    err.line(`errand: batch ${batch} is still running. \`errand wait ${batch}\` returns it.`);
  return exitCodeOfBatch(receipt);
}

async function afterBaseTests(handle: BatchHandle, leaving: AbortSignal): Promise<BatchReceipt> {
  await withTimeLimit(BASE_TESTS_MS, leaving, async (signal) => {
    for await (const { test, failing } of handle.updates({ signal })) if (!test || failing) break;
  });
  return handle.receipt();
}

async function preview({ out, err }: Terminal, request: BatchRequest, json: boolean | undefined): Promise<number> {
  const { plan, receipt } = await previewBatch(request);
  const { branch, base, test, warnings } = receipt;
  const tasks = receipt.tasks.map(({ id, title, state, after, agent }, at) => {
    const { line, test, mayEdit } = plan.tasks[at] ?? {};
    return { id, title, state, line, after, agent, test: test?.value ?? null, mayEdit };
  });
  for (const warning of warnings) err.warn(warning);
  if (json) out.json({ branch, base, test, tasks, warnings });
  else
    out.table([
      styled("dim", ["TASK", "STATE", "AGENT", "AFTER", "OWN TEST"]),
      ...tasks.map((task) => [
        task.id,
        task.state,
        task.agent,
        task.after.join(", ") || "-",
        oneLine(task.test ?? "-", 200),
      ]),
    ]);
  err.line(
    `errand: nothing was started. These would land on ${branch}${test ? `, proved by \`${test}\`` : ""}.`,
    "dim",
  );
  return 0;
}
