import type { Action } from "./event.ts";
import { hostOf } from "./hosts.ts";
import type { Permissions } from "./permissions.ts";
import { oneLine, quoted } from "./printable.ts";

/** The tool that a refused connection is listed under. */
export const NETWORK = "network";

// The start of a line that `--allow-command` could match: plain words, with nothing chained or redirected.
const SINGLE_COMMAND = /^[^|&;<>`$()\n]+?(?= 2>&1$|$)/;

/** What would have let an action through. Each sentence names one way, so that a surface can drop those that it lacks. */
export function wayToAllow({ tool, kind, detail }: Action, { edits, commands, confined }: Permissions): string {
  if (tool === NETWORK && confined)
    return hostOf(detail) ? `--allow-host ${detail} would allow it.` : "That is no host.";
  if (edits === "ask") return "Continue the session, and say what to do instead.";
  if (edits === "none") return "A readonly run can only look. With `errand run --posture edit`, it can do more.";
  if (kind === "edit" || confined) return "It may lie outside the workspace. --add-dir adds a folder to that.";
  const everything =
    process.platform === "linux"
      ? "With --posture confined, every command runs."
      : "With --posture supervised, a person approves each command.";
  if (kind !== "command" || commands !== "listed") return everything;
  const command = SINGLE_COMMAND.exec(detail.trim())?.[0];
  return command && command.length < 200
    ? `--allow-command ${quoted(command)} would allow it. ${everything}`
    : `--allow-command allows a single command, with no chain or redirect. ${everything}`;
}

export function named({ tool, detail }: Action): string {
  if (tool === NETWORK) return `a connection to ${detail}`;
  return detail ? `${tool} (${oneLine(detail, 200)})` : tool;
}

/** A sentence for each of the first few commands and connections that a posture refused. */
export function explainDenials(denials: readonly Action[], permissions: Permissions, onWorker = false): string[] {
  if (permissions.edits === "ask" || permissions.edits === "anywhere") return [];
  const explained = denials.filter(({ kind, tool }) => kind === "command" || tool === NETWORK);
  const way = (action: Action): string =>
    onWorker && action.tool === NETWORK ? "The gateway's operator can allow it." : wayToAllow(action, permissions);
  return [...new Set(explained.map((each) => `Denied: ${named(each)}. ${way(each)}`))].slice(0, 5);
}
