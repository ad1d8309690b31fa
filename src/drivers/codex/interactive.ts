import { checkEffort, enforcing, option, unsupported } from "../common.ts";
import type { ChatLaunch, ChatSetup, Interactive } from "../interactive.ts";
import { EFFORTS } from "./policy.ts";

export const interactive: Interactive = {
  guarantee: enforcing({
    none: "Edits are refused, and commands run in its read-only sandbox.",
    ask: "Asks before each edit, and before a command leaves its read-only sandbox.",
    workspace: "Edits and commands run in its sandbox, and it asks before leaving that.",
  }),
  launch,
  prompt: (text) => ["--", text],
  isResumable: (start) => !start.includes('"source":{"subagent"'),
};

function launch(setup: ChatSetup): ChatLaunch {
  const { edits, cwd, addDirs, model, effort, conversation, scratch } = setup;
  checkEffort("codex", effort, EFFORTS);
  const flags = flagsOf(setup);
  const writes = edits === "workspace" || edits === "anywhere";
  return {
    args: [
      ...(conversation === null ? [] : ["resume", conversation]),
      // The shared server would outlive the chat, and work outside its process tree.
      "--no-daemon",
      ...flags,
      ...["--cd", cwd],
      ...(writes ? addDirs : []).flatMap((dir) => ["--add-dir", dir]),
      ...option("--model", model),
      ...(effort === null ? [] : setting("model_reasoning_effort", effort)),
      // codex cannot be given an id, and its log is the one trace that belongs to this process alone.
      ...setting("log_dir", `${scratch}/log`),
    ],
    flags,
    trace: {
      file: `${scratch}/log/codex-tui.log`,
      pattern: /^\S+ +\w+ session_loop\{thread_id=([\da-f-]{36})\}:submission_dispatch\{[^}]*turn_input/,
    },
    warnings:
      edits === "ask"
        ? ["In its own interface codex runs commands unasked, in a read-only sandbox. It asks before any write."]
        : [],
  };
}

function flagsOf({ edits, agentSandbox, cannotNest }: ChatSetup): string[] {
  if (cannotNest && (edits !== "anywhere" || agentSandbox)) {
    const message = "In its own interface codex needs its own sandbox, which cannot start inside errand's here.";
    throw unsupported(message, "Leave out --sandbox.");
  }
  const workspaceWrite = [
    ...["--sandbox", "workspace-write"],
    // The shared temporary folders lie outside the workspace.
    ...setting("sandbox_workspace_write.exclude_slash_tmp", true),
    ...setting("sandbox_workspace_write.exclude_tmpdir_env_var", true),
  ];
  switch (edits) {
    case "none":
      return ["--sandbox", "read-only", "--ask-for-approval", "never"];
    case "ask":
      return ["--sandbox", "read-only", "--ask-for-approval", "on-request"];
    case "workspace":
      return [...workspaceWrite, "--ask-for-approval", "on-request"];
    case "anywhere":
      return agentSandbox
        ? [...workspaceWrite, "--ask-for-approval", "never"]
        : ["--dangerously-bypass-approvals-and-sandbox"];
  }
}

/** The value is read as TOML, of which a JSON string or boolean is a part. */
function setting(key: string, value: string | boolean): string[] {
  return ["--config", `${key}=${JSON.stringify(value)}`];
}
