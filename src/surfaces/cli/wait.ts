import { findBatch } from "../../api/batches.ts";
import { openRun } from "../../api/runs.ts";
import { type BatchReceipt, exitCodeOfBatch } from "../../core/batch.ts";
import { isOver } from "../../core/outcome.ts";
import { printableJson } from "../../core/printable.ts";
import type { Receipt } from "../../core/receipt.ts";
import { exitCodeOf, followRun, type Reporting, report, watchRun } from "./follow.ts";
import { styleOf } from "./format.ts";
import { Signals } from "./signals.ts";
import type { Terminal } from "./terminal.ts";

/** With several runs, it exits 75 while any is at work, and otherwise as the first that did not complete. */
export async function waitCommand(
  terminal: Terminal,
  references: string[],
  { timeout, ...reporting }: Reporting & { timeout?: number },
): Promise<number> {
  const handles = references.map((reference) => findBatch(reference) ?? openRun(reference));
  const signals = new Signals();
  const deadline = timeout === undefined ? undefined : Date.now() + timeout;
  const receipts: (Receipt | BatchReceipt)[] = [];
  const codes: number[] = [];
  const isAlone = handles.length === 1;
  for (const handle of handles) {
    const following = { ...reporting, signals, owns: false, timeoutMs: deadline && deadline - Date.now() };
    if ("updates" in handle) {
      const { reportBatch, watchBatch } = await import("./batch.ts");
      const batch = await watchBatch(terminal, handle, following);
      receipts.push(batch);
      codes.push(isAlone || !reporting.json ? reportBatch(terminal, batch, reporting) : exitCodeOfBatch(batch));
      continue;
    }
    if (isAlone) return followRun(terminal, handle, following);
    const { receipt } = await watchRun(terminal, handle, { ...following, structured: true });
    receipts.push(receipt);
    codes.push(exitCodeOf(receipt, signals));
    if (reporting.events) terminal.out.write(`${printableJson(receipt)}\n`);
    if (reporting.json || reporting.events) continue;
    terminal.out.line(`── ${receipt.run} ${receipt.agent.id} ${receipt.outcome}`, styleOf(receipt.outcome));
    await report(terminal, receipt, reporting);
  }
  if (reporting.json && !isAlone) terminal.out.json(receipts);
  return codes[receipts.findIndex(({ outcome }) => !isOver(outcome))] ?? codes.find((code) => code !== 0) ?? 0;
}
