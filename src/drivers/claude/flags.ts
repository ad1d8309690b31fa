import type { Permissions } from "../../core/permissions.ts";

export const STREAM = ["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];

export const EFFORTS = ["low", "medium", "high", "xhigh", "max"];

// A repository's own settings are left out, because its hooks run even when it is not trusted.
export const USER_SETTINGS_ONLY = ["--setting-sources", "user"];

// The tools left out start work that no permission prompt covers: monitors, schedules, worktrees.
export const GATED_TOOLS = "Read,Grep,Glob,Edit,Write,NotebookEdit,Bash,PowerShell,WebFetch,WebSearch,Agent,Skill";

const ASKING = [
  ...USER_SETTINGS_ONLY,
  ...["--permission-mode", "manual"],
  ...["--tools", GATED_TOOLS],
  // An `ask` rule outranks the user's `allow` rules, which would otherwise let a call through unseen.
  ...["--settings", JSON.stringify({ permissions: { ask: ["Edit", "Write", "NotebookEdit", "Bash", "PowerShell"] } })],
];

/** For a readonly run that may look. */
export const LOOKING = [
  ...USER_SETTINGS_ONLY,
  "--strict-mcp-config",
  ...["--permission-mode", "manual"],
  ...["--tools", "Read,Grep,Glob,Bash"],
  ...["--settings", JSON.stringify({ disableAllHooks: true, permissions: { ask: ["Bash"] } })],
];

export const FLAGS: Record<Permissions["edits"], string[]> = {
  none: [
    ...USER_SETTINGS_ONLY,
    "--strict-mcp-config",
    ...["--permission-mode", "dontAsk"],
    ...["--tools", "Read,Grep,Glob"],
    ...["--settings", JSON.stringify({ disableAllHooks: true })],
  ],
  ask: ASKING,
  workspace: ASKING,
  anywhere: ["--dangerously-skip-permissions"],
};
