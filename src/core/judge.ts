import type { Action } from "./event.ts";
import type { Permissions } from "./permissions.ts";

export interface Situation {
  /** Whether a path, with its links resolved, is an ordinary file of the workspace. */
  inWorkspace(path: string): boolean;
  /** Whether the action is a command that only looks at the workspace, or one of the run's own checks. */
  looks?: boolean;
  /** Whether a person is watching now. */
  attended: boolean;
}

/** The answer to an agent that asks before it acts. */
export function judge(action: Action, permissions: Permissions, situation: Situation): "allow" | "refuse" | "ask" {
  if (situation.looks) return "allow";
  const otherwise = situation.attended && !permissions.confined ? "ask" : "refuse";
  switch (action.kind === "edit" ? permissions.edits : permissions.commands) {
    case "none":
      return "refuse";
    case "ask":
      return "ask";
    case "workspace":
      return action.paths?.length && action.paths.every(situation.inWorkspace) ? "allow" : otherwise;
    case "listed":
    case "own":
      return action.kind === "command" && isAllowed(action.detail, permissions.allowCommands) ? "allow" : otherwise;
    case "anywhere":
    case "any":
      return "allow";
  }
}

// What may follow an allowed start: plain words and quoted text that no shell expands. This lists what
// is safe, because a list of operators would have to be complete for bash, zsh and PowerShell at once.
const ARGUMENTS = /^(?: (?:[\p{L}\p{N} _.,:=/@+*?~-]|'[^'\p{C}‘-‟]*'|"[^"$`\\!%\p{C}‘-‟]*")*)?$/u;
// cmd.exe, which runs checks on Windows, takes single quotes for ordinary text.
const CMD_OPERATORS = /[&|<>^%]/;
const MERGED_STDERR = / 2>&1$/;

/** Whether `command` is one command that starts with one of `prefixes`, with nothing chained or redirected. */
export function isAllowed(command: string, prefixes: readonly string[], system: string = process.platform): boolean {
  const line = command.trim().replace(MERGED_STDERR, "");
  const isPlain = (rest: string): boolean => ARGUMENTS.test(rest) && !(system === "win32" && CMD_OPERATORS.test(rest));
  return prefixes.some((prefix) => line.startsWith(prefix) && isPlain(line.slice(prefix.length)));
}
