import { type ApplyOptions, applyAttended } from "../../api/apply.ts";
import { diff, type Transferred, undo } from "../../api/changes.ts";
import { counted, spelledOut } from "../../core/printable.ts";
import { confirm } from "./confirm.ts";
import { watchRun } from "./follow.ts";
import type { Json } from "./options.ts";
import { watching } from "./prove.ts";
import { Signals } from "./signals.ts";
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

/** Exits 1 if it has left conflicts in the files, as git does. */
export async function applyCommand(
  terminal: Terminal,
  reference: string,
  { json, ...options }: Json & ApplyOptions,
): Promise<number> {
  const { out, err } = terminal;
  const result = await applyAttended(reference, {
    ...options,
    ...((options.test || options.branch || options.resolve) && watching(terminal)),
    warn(warnings) {
      for (const warning of warnings) err.warn(warning);
    },
    async follow(handle, why) {
      err.line(`errand: ${why} Run ${handle.id} has its author put that right.`, "dim");
      return (await watchRun(terminal, handle, { signals: new Signals(), owns: true, structured: true })).receipt;
    },
  });
  const { run, changes, leftOut, proof, commit, branch, conflicts } = result;
  if (leftOut)
    err.warn(
      `these ${branch ? "are not in the commit" : "are in a submodule that you have not checked out"}, and stay in the folder that \`errand show\` names: ${leftOut.join(", ")}`,
    );
  if (proof && !json) printProof(err, proof);
  if (branch)
    print(
      terminal,
      result,
      json,
      `Committed ${commit?.slice(0, 12)} to ${branch}, with`,
      "There is nothing to commit.",
    );
  else print(terminal, result, json, "Applied", "There is nothing to apply.");
  if (conflicts && !json) out.line(`Settle the conflicts in: ${conflicts.join(", ")}`, "yellow");
  if (changes.length > 0 && !branch && err.isTerminal) err.line(`To take it back: errand undo ${run}`, "dim");
  return conflicts ? 1 : 0;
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
