import type { Action } from "./event.ts";
import type { Permissions } from "./permissions.ts";
import { oneLine, quoted } from "./printable.ts";

/** The tool that a refused connection is listed under. */
export const NETWORK = "network";

// The start of a line that `--allow-command` could match: plain words, with nothing chained or redirected.
const SINGLE_COMMAND = /^[^|&;<>`$()\n]+?(?= 2>&1$|$)/;

/** What would have let an action through. Each sentence names one way, so that a surface can drop those that it lacks. */
export function wayToAllow({ tool, kind, detail }: Action, { edits, commands, confined }: Permissions): string {
  if (tool === NETWORK && confined) return `--allow-host ${detail} would allow it.`;
  if (edits === "ask") return "Continue the session, and say what to do instead.";
  if (edits === "none")
    return "This run was readonly. Continue the session under a posture that allows it, such as edit.";
  if (kind === "edit" || confined) return "It may lie outside the workspace. --add-dir adds a folder to that.";
  const command = kind === "command" && commands === "listed" ? SINGLE_COMMAND.exec(detail.trim())?.[0] : undefined;
  const listing = command && command.length < 200 ? `--allow-command ${quoted(command)} would allow it. ` : "";
  return `${listing}With --posture confined, every command runs.`;
}

export function named({ tool, detail }: Action): string {
  if (tool === NETWORK) return `a connection to ${detail}`;
  return detail ? `${tool} (${oneLine(detail, 200)})` : tool;
}

/** A sentence for each of the first few commands and connections that a posture refused. */
export function explainDenials(denials: readonly Action[], permissions: Permissions): string[] {
  if (permissions.edits !== "workspace") return [];
  const explained = denials.filter(({ kind, tool }) => kind === "command" || tool === NETWORK);
  return [...new Set(explained.map((each) => `Denied: ${named(each)}. ${wayToAllow(each, permissions)}`))].slice(0, 5);
}
