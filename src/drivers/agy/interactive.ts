import { checkEffort, option, UNRESTRICTED, unsupported } from "../common.ts";
import type { ChatLaunch, ChatSetup, Interactive } from "../interactive.ts";
import { flagsOf, valuesOf } from "./help.ts";
import { ALWAYS_PROCEED, COMMANDS, guarantee, OTHER_ACTIONS, permissionFlags } from "./permissions.ts";

export const interactive: Interactive = {
  guarantee(permissions, help) {
    const { edits } = permissions;
    if (edits === "anywhere") return UNRESTRICTED;
    if (edits === "none") return guarantee(permissions, help);
    if (edits === "workspace") return { summary: "Edits are accepted, and it asks before commands.", enforced: true };
    // Without rules, some releases write to the workspace unasked.
    return flagsOf(help).has("--settings")
      ? { summary: "Rules for this chat make it ask before each edit and command.", enforced: true }
      : {
          refused: "This agy has no --settings, so nothing makes it ask before an edit.",
          remedy: "Run `agy update`, or choose the posture edit.",
        };
  },
  launch,
  prompt: (text) => ["--prompt-interactive", text],
};

function launch(setup: ChatSetup): ChatLaunch {
  const { cwd, addDirs, model, effort, conversation, scratch } = setup;
  const listed = flagsOf(setup.help);
  const levels = valuesOf(listed.get("--effort") ?? "");
  if (levels.length > 0) checkEffort("agy", effort, levels);
  const { flags, warnings } = chatFlags(setup);
  const file = `${scratch}/agy.log`;
  const args = [
    ...flags,
    ...(setup.agentSandbox ? ["--sandbox"] : []),
    // The workspace too: some releases ignore their working folder and write into a scratch one.
    ...[cwd, ...addDirs].flatMap((dir) => ["--add-dir", dir]),
    ...option("--model", model),
    ...option("--effort", effort),
    ...option("--conversation", conversation),
    // Its usual log is named by the second, so two chats can share one.
    ...["--log-file", file],
  ];
  const missing = args.find((arg) => arg.startsWith("--") && !listed.has(arg));
  if (missing)
    throw unsupported(`This agy does not list ${missing}, which the chat needs.`, "Update it with `agy update`.");
  return { args, flags, warnings, trace: { file, pattern: /\.go:\d+\] Created conversation ([\da-f-]{36})\s*$/ } };
}

function chatFlags(setup: ChatSetup): { flags: string[]; warnings: string[] } {
  const { edits, help, userSettings } = setup;
  if (edits === "none" || edits === "anywhere") return permissionFlags(setup);
  const ask = [...(edits === "ask" ? ["write_file(*)"] : []), ...COMMANDS, ...OTHER_ACTIONS];
  const mode = edits === "workspace" ? ["--mode", "accept-edits"] : [];
  if (!flagsOf(help).has("--settings"))
    return { flags: mode, warnings: userSettings.toolPermission === "always-proceed" ? [ALWAYS_PROCEED] : [] };
  const settings = { toolPermission: "request-review", permissions: { ask } };
  return { flags: [...mode, "--settings", JSON.stringify(settings)], warnings: [] };
}
