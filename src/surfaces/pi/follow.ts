import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Activity } from "../../api/delegation/activity.ts";
import type { RunHandle } from "../../core/handle.ts";
import { printable } from "../../core/printable.ts";
import type { Receipt } from "../../core/receipt.ts";
import { alarm } from "../../system/timing.ts";
import { Questions } from "./questions.ts";

const REDRAW_MS = 100;
const SHOWN_CHARACTERS = 1500;

export interface FollowOptions {
  context: ExtensionContext;
  /** The person stops the work. */
  abort: AbortSignal | undefined;
  /** pi's session is closing. The run goes on. */
  closing: AbortSignal;
  waitMs?: number | undefined;
  /** Gets what the agent is doing, and the end of what it has said. */
  show(activity: string, said: string): void;
}

/** Follows a run for pi, and puts its approvals to the person. Returns its receipt, or its receipt so far. */
export async function followRun(handle: RunHandle, following: FollowOptions): Promise<Receipt> {
  const { context, abort, closing, waitMs, show } = following;
  const { agent } = await handle.receipt();
  const leaving = new AbortController();
  const activity = new Activity();
  const questions = new Questions(handle, context, agent.id);
  let said = "";
  let shown = "";
  const redraw = (): void => {
    const line = `${agent.id}, run ${handle.id}: ${activity.line}${questions.advice}`;
    if (shown !== line + said && !closing.aborted) show(line, printable(said.toWellFormed()));
    shown = line + said;
  };
  const cancel = (): void => void handle.cancel({ timeoutMs: 0 }).catch(() => leaving.abort());
  const ticker = setInterval(redraw, REDRAW_MS);
  const disarm = waitMs === undefined ? undefined : alarm(Date.now() + waitMs, () => leaving.abort());
  if (abort?.aborted) cancel();
  abort?.addEventListener("abort", cancel);
  try {
    redraw();
    for await (const event of handle.events({ signal: AbortSignal.any([leaving.signal, closing]) })) {
      activity.see(event);
      if (event.type === "text") said = (said + event.text).slice(-SHOWN_CHARACTERS);
      else if (event.type === "approval") questions.ask(event);
      else if (event.type === "decision") questions.withdraw(event.id);
    }
    return await handle.receipt();
  } finally {
    clearInterval(ticker);
    disarm?.();
    abort?.removeEventListener("abort", cancel);
    questions.withdraw();
  }
}
