import { startRun } from "../../api/run.ts";
import type { RunHandle } from "../../core/handle.ts";
import { isOver } from "../../core/outcome.ts";
import type { Receipt } from "../../core/receipt.ts";
import { rememberRun } from "../../features/context/context.ts";
import { mediaSettings } from "../../features/media/settings.ts";
import { announce } from "../../features/voice/announce.ts";
import type { FullRequest } from "../../run/request.ts";
import { type FollowOptions, followRun } from "./follow.ts";
import { messagesOf, tell } from "./host.ts";

const TO_WAIT_LONGER = "To allow longer, type `/agy:config set agyTimeoutMs MILLISECONDS`.";

export interface Work {
  /** Default: config `contextInject`. */
  injectContext?: boolean | undefined;
  request(folder: string): Promise<FullRequest>;
  onStart?(handle: RunHandle): Promise<void>;
}

/** What every tool and command does around its run: context before it, progress during it, memory and a spoken line after. */
export async function perform(work: Work, following: FollowOptions): Promise<Receipt> {
  const { context, abort: signal } = following;
  const { cwd } = context;
  const { config, notices } = await mediaSettings();
  for (const notice of notices) tell(context, notice, "warning");
  const messages = messagesOf(context).flatMap(({ role, text }) => (role === "user" ? text : []));
  const own = await work.request(cwd);
  const request: FullRequest = {
    timeoutMs: config.agyTimeoutMs,
    staysWarm: true,
    context: (work.injectContext ?? config.contextInject) ? { messages } : undefined,
    ...own,
  };
  const handle = await startRun(request, { signal, folder: cwd });
  await work.onStart?.(handle);
  const isHeard = context.mode === "tui";
  const receipt = await followRun(handle, following);
  const { outcome, agent, error } = receipt;
  rememberRun(request, receipt);
  // Whoever has just cancelled needs no telling.
  if (isHeard && isOver(outcome) && outcome !== "cancelled")
    announce(`${agent.id} ${outcome === "completed" ? "has finished" : "could not finish"}.`);
  const metSetting = error?.code === "deadline" && own.timeoutMs === undefined;
  return metSetting ? { ...receipt, error: { ...error, remedy: TO_WAIT_LONGER } } : receipt;
}
