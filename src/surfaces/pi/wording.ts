import { dirname, join } from "node:path";
import type { Wording } from "../../api/delegation/report.ts";
import { isOver } from "../../core/outcome.ts";
import { nodeProgram, packageFolder } from "../../system/install.ts";
import { findProgram } from "../../system/paths.ts";

export const WORDING: Wording = {
  // pi takes 50 KB of text, and is given only that form.
  largest: 90_000,
  next({ run, outcome, workspace, changes, error }) {
    if (!isOver(outcome)) return `The run goes on. In a shell, \`${errandCommand()} wait ${run}\` returns its result.`;
    if (error?.code === "conversation_lost") return "Start a new conversation.";
    return workspace.worktree && changes?.length
      ? `The changes are in a private copy. In a shell, \`${errandCommand()} diff ${run}\` shows them, and \`apply\` in place of \`diff\` takes them.`
      : undefined;
  },
  more: ({ log }) => `Read all of it in ${join(dirname(log ?? ""), "answer.txt")}.`,
};

/** `pi install` puts no command on PATH. */
export function errandCommand(): string {
  return findProgram(["errand"], process.env)
    ? "errand"
    : `"${nodeProgram()}" "${join(packageFolder(), "bin", "errand.cjs")}"`;
}
