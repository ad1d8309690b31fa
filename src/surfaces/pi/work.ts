import type { RunHandle } from "../../core/handle.ts";
import { isOver } from "../../core/outcome.ts";
import type { Receipt } from "../../core/receipt.ts";
import { noteTurn, withContext } from "../../features/context/context.ts";
import type { Caller } from "../../features/media/requests.ts";
import { mediaSettings } from "../../features/media/settings.ts";
import { announce } from "../../features/voice/announce.ts";
import { attend, type FollowOptions } from "./attend.ts";
import { messagesOf, tell } from "./host.ts";

export interface Work {
  /** Default: config `contextInject`. */
  injectContext?: boolean | undefined;
  start(caller: Required<Omit<Caller, "bounds">>): Promise<RunHandle>;
}

/** What every tool and command does around its run: context before it, progress during it, memory and a spoken line after. */
export async function perform(work: Work, following: FollowOptions): Promise<Receipt> {
  const { context, abort: signal } = following;
  const { cwd } = context;
  const { config, notices } = await mediaSettings();
  for (const notice of notices) tell(context, notice, "warning");
  const messages = messagesOf(context).flatMap(({ role, text }) => (role === "user" ? text : []));
  let prompt: string | undefined;
  const background: ReturnType<typeof withContext> = (request) => {
    prompt = request.prompt;
    return withContext({ messages })(request);
  };
  const handle = await work.start({
    folder: cwd,
    request: { timeoutMs: config.agyTimeoutMs },
    context: { signal, warm: true, background: (work.injectContext ?? config.contextInject) ? background : undefined },
  });
  const isHeard = context.mode === "tui";
  const receipt = await attend(handle, following);
  const { outcome, agent, answer } = receipt;
  if (outcome === "completed" && prompt !== undefined) noteTurn({ cwd, prompt, answer });
  // Whoever has just cancelled needs no telling.
  if (isHeard && isOver(outcome) && outcome !== "cancelled")
    announce(`${agent.id} ${outcome === "completed" ? "has finished" : "could not finish"}.`);
  return receipt;
}
