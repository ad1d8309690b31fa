import { unsupported } from "../../drivers/common.ts";
import { DRIVERS } from "../../drivers/index.ts";
import type { Interactive } from "../../drivers/interactive.ts";
import type { FilledRequest, RunSpec } from "../spec.ts";

/** An agent's own interface. Throws if it has none, or one that cannot take this request. */
export function interactiveOf({ agent, session, prompt }: FilledRequest): Interactive {
  const { interactive } = DRIVERS[agent.driver];
  if (!interactive) {
    throw unsupported(
      `errand knows no interface of ${agent.id}'s own.`,
      `Use \`errand run -a ${agent.id} --session NAME\`, or chat with another agent.`,
    );
  }
  if (prompt !== "" && session.conversation !== null && interactive.dropsPromptOnResume) {
    throw unsupported(
      `${agent.id} takes no first prompt when it resumes a conversation.`,
      "Leave out -i, and type the prompt there.",
    );
  }
  return interactive;
}

/** A spec without what a chat cannot honour, and with a warning for each such thing. */
export function forChat(spec: RunSpec): RunSpec {
  const { agent, prompt, permissions } = spec;
  const warnings = [...spec.warnings];
  if (permissions.allowCommands.length > 0)
    warnings.push("Allowed commands do not apply in a chat: the agent treats them like any other.");
  if (agent.instructions && prompt === "")
    warnings.push(`${agent.id}'s instructions go with a first prompt, and this chat has none.`);
  return { ...spec, warnings, permissions: { ...permissions, allowCommands: [] } };
}

/** The arguments that send a chat's first prompt, if it has one. */
export function openingOf(spec: RunSpec): string[] {
  if (spec.prompt === "") return [];
  const text = [spec.agent.instructions, spec.prompt].filter(Boolean).join("\n\n");
  // Agents take a leading `/`, `!`, `@` or `-` for a command, a file or a flag, and a lone word such as `exit` too.
  return interactiveOf(spec).prompt(/^[\p{L}\p{N}]\S*\s+\S/u.test(text) ? text : `[errand] ${text}`);
}
