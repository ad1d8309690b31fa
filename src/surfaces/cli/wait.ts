import { openRun } from "../../api/runs.ts";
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
  const handles = references.map((reference) => openRun(reference));
  const signals = new Signals();
  const deadline = timeout === undefined ? undefined : Date.now() + timeout;
  const receipts: Receipt[] = [];
  for (const handle of handles) {
    const following = { ...reporting, signals, owns: false, timeoutMs: deadline && deadline - Date.now() };
    if (handles.length === 1) return followRun(terminal, handle, following);
    const { receipt } = await watchRun(terminal, handle, { ...following, structured: true });
    receipts.push(receipt);
    if (reporting.events) terminal.out.write(`${printableJson(receipt)}\n`);
    if (reporting.json || reporting.events) continue;
    terminal.out.line(`── ${receipt.run} ${receipt.agent.id} ${receipt.outcome}`, styleOf(receipt.outcome));
    await report(terminal, receipt, reporting);
  }
  if (reporting.json) terminal.out.json(receipts);
  const decisive =
    receipts.find(({ outcome }) => !isOver(outcome)) ?? receipts.find(({ outcome }) => outcome !== "completed");
  return decisive ? exitCodeOf(decisive, signals) : 0;
}
