import type { Permissions } from "../../core/permissions.ts";
import { checkEffort, enforcing, option, refuseAgentSandbox } from "../common.ts";
import type { ChatLaunch, ChatSetup, Interactive } from "../interactive.ts";
import { EFFORTS, FLAGS, GATED_TOOLS, USER_SETTINGS_ONLY } from "./flags.ts";

const COMMANDS = ["Bash", "PowerShell"];

// /clear and /resume move to another conversation, and only a hook learns which.
const HOOKS = { UserPromptSubmit: [{ hooks: [{ type: "command", command: '{ cat; echo; } >> "$ERRAND_TRACE"' }] }] };

export const interactive: Interactive = {
  guarantee: enforcing({
    none: "Has only its read and search tools; hooks and MCP servers are off.",
    ask: "Asks before each edit and command.",
    workspace: "Edits the workspace freely, and asks before each command.",
  }),
  launch,
  prompt: (text) => ["--", text],
  // It saves nothing under the chosen id until something is said.
  isResumable: (start) => start !== "",
};

function launch(setup: ChatSetup): ChatLaunch {
  const { edits, cwd, addDirs, model, effort, conversation, scratch, nonce } = setup;
  checkEffort("claude", effort, EFFORTS);
  refuseAgentSandbox("claude", setup.agentSandbox);
  const flags = flagsOf(edits);
  const file = `${scratch}/prompts.jsonl`;
  // Without project settings, CLAUDE.md is read only from an added folder, and only when asked for.
  const keepsInstructions = edits !== "anywhere";
  return {
    args: [
      ...flags,
      ...(keepsInstructions ? [cwd, ...addDirs] : addDirs).flatMap((dir) => ["--add-dir", dir]),
      ...option("--model", model),
      ...option("--effort", effort),
      ...(conversation === null ? ["--session-id", nonce] : ["--resume", conversation]),
    ],
    env: { ERRAND_TRACE: file, ...(keepsInstructions && { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: "1" }) },
    flags,
    trace: { file, pattern: /"session_id":"([\da-f-]{36})"/ },
    chosen: conversation === null ? nonce : undefined,
  };
}

function flagsOf(edits: Permissions["edits"]): string[] {
  const settings = (more?: object): string[] => ["--settings", JSON.stringify({ ...more, hooks: HOOKS })];
  if (edits === "none") return FLAGS.none;
  if (edits === "anywhere") return [...FLAGS.anywhere, ...settings()];
  // An `ask` rule outranks the user's `allow` rules, and the shell writes that acceptEdits would let through.
  const ask = edits === "workspace" ? COMMANDS : ["Edit", "Write", "NotebookEdit", ...COMMANDS];
  return [
    ...USER_SETTINGS_ONLY,
    // Always a mode: left to itself, claude starts in one that writes unasked.
    ...["--permission-mode", edits === "workspace" ? "acceptEdits" : "manual"],
    ...["--tools", `${GATED_TOOLS},AskUserQuestion`],
    ...settings({ permissions: { ask } }),
  ];
}
