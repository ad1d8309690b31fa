import { Failure } from "../../core/failure.ts";
import type { Driver } from "../../drivers/driver.ts";
import { DRIVERS } from "../../drivers/index.ts";
import type { Interactive } from "../../drivers/interactive.ts";
import type { RunRecord } from "../../store/runs.ts";
import { type Plan, plan } from "../preflight.ts";
import type { Intent } from "../resolve.ts";

export interface ChatPlan extends Plan {
  interactive: Interactive;
  /** What to send as the agent's interface opens. */
  opening: string | null;
}

/** As `plan`, against the agent's own interface. */
export async function planChat(intent: Intent, record: RunRecord, prompt: string | undefined): Promise<ChatPlan> {
  const { agent } = intent;
  const driver: Driver = DRIVERS[agent.driver];
  const { interactive } = driver;
  if (!interactive) {
    throw new Failure("unsupported", `errand knows no interface of ${agent.id}'s own.`, {
      remedy: `Use \`errand run -a ${agent.id} --session NAME\`, or chat with another agent.`,
    });
  }
  if (prompt !== undefined && intent.session.conversation !== null && interactive.dropsPromptOnResume) {
    throw new Failure("unsupported", `${agent.id} takes no first prompt when it resumes a conversation.`, {
      remedy: "Leave out -i, and type the prompt there.",
    });
  }
  const planned = await plan(intent, record, {
    ...driver,
    guarantee: interactive.guarantee,
    launch: (setup) => interactive.launch(setup),
  });
  const { warnings } = record.draft;
  if (planned.settings.allowCommands.length > 0)
    warnings.push("Allowed commands do not apply in a chat: the agent treats them like any other.");
  if (agent.instructions && prompt === undefined)
    warnings.push(`${agent.id}'s instructions go with a first prompt, and this chat has none.`);
  const opening = prompt === undefined ? null : asText([agent.instructions, prompt].filter(Boolean).join("\n\n"));
  return { ...planned, prompt: prompt ?? "", interactive, opening };
}

/** Agents take a leading `/`, `!`, `@` or `-` for a command, a file or a flag, and a lone word such as `exit` too. */
function asText(prompt: string): string {
  return /^[\p{L}\p{N}]\S*\s+\S/u.test(prompt) ? prompt : `[errand] ${prompt}`;
}
