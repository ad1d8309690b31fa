import type { Action } from "./event.ts";
import type { Posture } from "./permissions.ts";

export interface Rights {
  posture: Posture;
  allowCommands: readonly string[];
  /** Whether a path, with its links resolved, is an ordinary file of the workspace. */
  inWorkspace(path: string): boolean;
  /** Whether a person is watching now. */
  attended: boolean;
}

/** The answer to an agent that asks before it acts. */
export function judge(action: Action, rights: Rights): "allow" | "refuse" | "ask" {
  switch (rights.posture) {
    case "readonly":
      return "refuse";
    case "supervised":
      return "ask";
    case "autonomous":
      return "allow";
    case "edit":
      if (action.kind === "edit" && action.paths?.length && action.paths.every(rights.inWorkspace)) return "allow";
      if (action.kind === "command" && isAllowed(action.detail, rights.allowCommands)) return "allow";
      return rights.attended ? "ask" : "refuse";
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
