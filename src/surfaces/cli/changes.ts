import { type ApplyOptions, applyAfter, diff, type Transferred, undo } from "../../api/changes.ts";
import { counted, spelledOut } from "../../core/printable.ts";
import { confirm } from "./confirm.ts";
import type { Json } from "./options.ts";
import { watching } from "./prove.ts";
import { printChanges, printProof } from "./summary.ts";
import type { Style, Terminal } from "./terminal.ts";

const STYLES: Record<string, Style> = { "+": "green", "-": "red", "@": "dim", d: "bold" };

export async function diffCommand(
  { out, err }: Terminal,
  reference: string,
  { json, stat }: Json & { stat?: boolean },
): Promise<void> {
  const { run, inPlace, changes, leftOut, patch, patchBytes } = await diff(reference);
  if (leftOut.length > 0) err.warn(`these changed too, but are not in the patch: ${leftOut.join(", ")}`);
  if (json) out.json({ run, inPlace, changes, leftOut, patch });
  else if (changes.length === 0) err.line(`errand: run ${run} has no ${inPlace ? "" : "unapplied "}changes.`, "dim");
  else if (stat) printChanges(out, changes);
  // Exact bytes for git; on a terminal, nothing that a file could use to hide a line.
  else if (!out.isTerminal) out.write(patchBytes);
  else for (const line of patch.trimEnd().split(/\r?\n/)) out.line(spelledOut(line), STYLES[line.charAt(0)]);
}

export async function applyCommand(
  terminal: Terminal,
  reference: string,
  { json, ...options }: Json & ApplyOptions,
): Promise<void> {
  const result = await applyAfter(
    reference,
    { ...options, ...(options.test !== undefined && watching(terminal)) },
    (warnings) => {
      for (const warning of warnings) terminal.err.warn(warning);
    },
  );
  if (result.leftOut)
    terminal.err.warn(
      `these are in a submodule that you have not checked out, and stay in the worktree that \`errand show\` names: ${result.leftOut.join(", ")}`,
    );
  if (result.proof && !json) printProof(terminal.err, result.proof);
  print(terminal, result, json, "Applied", "There is nothing to apply.");
  if (result.changes.length > 0 && terminal.err.isTerminal)
    terminal.err.line(`To take it back: errand undo ${result.run}`, "dim");
}

export async function undoCommand(
  terminal: Terminal,
  reference: string,
  { json, yes }: Json & { yes?: boolean },
): Promise<void> {
  const { run, inPlace, changes, leftOut } = await diff(reference);
  if (inPlace && leftOut.length > 0)
    terminal.err.warn(`these were not recorded, and stay as they are: ${leftOut.join(", ")}`);
  if (inPlace && !yes && changes.length > 0) {
    terminal.err.line(`Run ${run} worked in your own tree, so these changes may include yours:`);
    printChanges(terminal.err, changes);
    await confirm(terminal, "Undo them all?", "`errand diff` shows what would be undone.");
  }
  print(terminal, await undo(run), json, "Undone in", "There is nothing to undo.");
}

function print({ out }: Terminal, result: Transferred, json: boolean | undefined, done: string, nothing: string): void {
  if (json) {
    out.json(result);
    return;
  }
  out.line(result.changes.length > 0 ? `${done} ${counted(result.changes.length, "file")}:` : nothing);
  printChanges(out, result.changes);
}
