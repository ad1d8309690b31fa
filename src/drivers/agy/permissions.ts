import { fields, texts } from "../../core/json.ts";
import { UNRESTRICTED, unsupported } from "../common.ts";
import type { Guarantor, Settings } from "../setup.ts";
import { flagsOf } from "./help.ts";

export const COMMANDS = ["command(*)", "unsandboxed(*)"];
export const OTHER_ACTIONS = ["mcp(*)", "execute_url(*)"];
const UPDATE = "Run `agy update`";

export const ALWAYS_PROCEED =
  "Your agy settings say always-proceed, which grants more than this posture: agy does whatever no deny rule stops, outside the workspace too.";

const OWN_RULES =
  "Commands are left to your own agy settings: those that they allow run, and one that needs approval ends the turn.";

export const guarantee: Guarantor = ({ edits }, help) => {
  const hasRules = flagsOf(help).has("--settings");
  switch (edits) {
    // Not `--mode plan`: headless plans approve themselves, and then write.
    case "none":
      return hasRules
        ? { summary: "Deny rules for this run refuse writes, commands and MCP tools.", enforced: true }
        : {
            refused:
              "This agy has no --settings, and there is no OS sandbox here, so nothing can stop it from writing.",
            remedy: `${UPDATE}, install bubblewrap, or choose another agent.`,
          };
    case "ask":
      return {
        refused: "agy cannot ask for approval when it runs headless.",
        remedy: "Choose --posture readonly or edit, or another agent.",
      };
    case "workspace":
      return hasRules
        ? { summary: "Edits are accepted; deny rules for this run refuse commands and MCP tools.", enforced: true }
        : {
            summary:
              "Edits are accepted. Commands are left to your agy settings, and one that needs approval ends the turn.",
            enforced: true,
          };
    case "anywhere":
      return UNRESTRICTED;
  }
};

/** The flags that give a posture, and warnings where they hold less than the posture says. */
export function permissionFlags(setup: Settings): { flags: string[]; warnings: string[] } {
  const { edits, allowCommands, userSettings } = setup;
  if (setup.commands === "any") {
    const escapable = "An autonomous agy may approve leaving its own sandbox, so that does not confine it.";
    return { flags: ["--dangerously-skip-permissions"], warnings: setup.agentSandbox ? [escapable] : [] };
  }
  const warnings = userSettings.toolPermission === "always-proceed" ? [ALWAYS_PROCEED] : [];
  const rules = (permissions: object): string[] => ["--settings", JSON.stringify({ permissions })];
  const hasRules = flagsOf(setup.help).has("--settings");
  // Without rules, the engine has allowed this only because the OS holds it.
  if (edits !== "workspace")
    return { flags: hasRules ? rules({ deny: ["write_file(*)", ...COMMANDS, ...OTHER_ACTIONS] }) : [], warnings };

  const mode = ["--mode", "accept-edits"];
  if (setup.commands === "own") return { flags: mode, warnings: [...warnings, OWN_RULES] };
  // A denial by rule lets the turn go on, where a prompt that nobody answers would end it.
  if (hasRules && allowCommands.length === 0)
    return { flags: [...mode, ...rules({ deny: [...COMMANDS, ...OTHER_ACTIONS] })], warnings };

  const granted = texts(fields(userSettings.permissions).allow).filter((rule) => /^(command|unsandboxed)\(/.test(rule));
  if (granted.length > 0)
    warnings.push(`Your agy settings allow commands that this posture would refuse: ${granted.join(", ")}.`);
  if (allowCommands.length === 0) return { flags: mode, warnings };
  if (!hasRules) {
    throw unsupported(
      "This agy has no --settings, so commands cannot be allowed for one run.",
      `${UPDATE}, or allow no commands.`,
    );
  }
  // A deny rule would outrank these, so other commands are left to the prompt.
  const allow = allowCommands.flatMap((prefix) => [`command(${prefix})`, `unsandboxed(${prefix})`]);
  warnings.push("agy matches allowed commands by its own rules, and any other command ends its turn.");
  return { flags: [...mode, ...rules({ allow, deny: OTHER_ACTIONS })], warnings };
}
