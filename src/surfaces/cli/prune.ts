import { prune } from "../../api/prune.ts";
import { parseDuration } from "../../core/duration.ts";
import { counted } from "../../core/printable.ts";
import type { Terminal } from "./terminal.ts";

export async function pruneCommand(
  { out, err }: Terminal,
  options: { olderThan?: string; dryRun: boolean; force: boolean; applied?: boolean; json?: boolean },
): Promise<void> {
  const { olderThan, dryRun, force, applied, json } = options;
  const olderThanMs = olderThan === undefined ? undefined : parseDuration(olderThan, "--older-than");
  const pruned = await prune({ olderThanMs, dryRun, force, applied });
  const { runs, sessions, kept, warnings = [] } = pruned;
  for (const warning of warnings) err.warn(warning);
  const why = `kept for their unapplied work, which \`errand session show\` describes${force || applied ? "" : " and only --force drops"}`;
  if (kept.length > 0) err.line(`errand: ${why}: ${kept.join(", ")}`, "yellow");
  const amount = `${counted(runs.length, "run")} and ${counted(sessions.length, "session")}`;
  if (json) out.json(pruned);
  else out.line(`${dryRun ? "Would delete" : "Deleted"} ${amount}.`);
}
