import type { Problem } from "../../core/failure.ts";
import type { Exit, Receipt } from "../../core/receipt.ts";
import { verdictOf } from "../../core/settle.ts";
import { createSession } from "../../store/sessions.ts";
import { aborted } from "../../system/timing.ts";
import type { Comparison } from "../../workspace/snapshot/snapshot.ts";
import type { Settle, TurnResult } from "../agent-step.ts";
import { execute } from "../execute.ts";
import type { Job } from "../job.ts";
import { refuseFor } from "../refusal.ts";
import type { RunSpec } from "../spec.ts";
import { forChat } from "./interactive.ts";
import { ChatKeeper, resumeAdvice } from "./keeper.ts";
import { runInForeground } from "./terminal.ts";

export interface ChatHost {
  /** Called before a worktree is made ready with this command, which may take minutes. */
  onSetup?(command: string): void;
  /** Called with the receipt so far, before the agent takes the terminal. */
  onOpen(receipt: Receipt): void;
  /** Cancels the chat. Its reason is a sentence for the receipt. */
  signal: AbortSignal;
}

/** What `submit` is to a run: this process is the keeper, and the agent step is on its terminal. Undefined as there. */
export async function runChat(spec: RunSpec, { onSetup, onOpen, signal }: ChatHost): Promise<Receipt | undefined> {
  const session = spec.session.id;
  const keeper = new ChatKeeper(session);
  let job: Job;
  try {
    if (spec.isNewSession && !createSession(spec.session)) return undefined;
    job = await keeper.take(forChat(spec));
  } catch (error) {
    keeper.leave();
    return refuseFor(spec, error).refusal;
  }
  void aborted(signal).then(() =>
    job.stop({ code: "cancelled", message: String(signal.reason), remedy: resumeAdvice(session) }),
  );
  const work = async (): Promise<Settle> => {
    onOpen(job.recorder.progress.receipt);
    const exit = await runInForeground(job);
    return async (found) => settleChat(job, exit, found);
  };
  if (spec.setup && spec.isNewSession) onSetup?.(spec.setup);
  return execute(job, { work }).finally(() => keeper.leave());
}

function settleChat({ reason, recorder }: Job, exit: Exit | null, found: Comparison): TurnResult {
  const { conversation, session } = recorder.progress.receipt;
  if (conversation === null)
    found.warnings.push("The agent named no saved conversation, so resuming this session starts a new one.");
  const problem = reason ?? problemIn(exit, session);
  return {
    ...(problem ? verdictOf(problem) : { outcome: "completed", error: null }),
    ...found,
    structured: null,
    exit,
  };
}

/** A chat has no turn to finish, so only the way its agent left can fail it. */
function problemIn(exit: Exit | null, session: string): Problem | undefined {
  if (exit?.code === 0) return undefined;
  if (exit?.signal === "SIGINT" || exit?.code === 130)
    return { code: "cancelled", message: "Ctrl-C ended the agent.", remedy: resumeAdvice(session) };
  const how = exit?.signal ? `was killed by ${exit.signal}` : `exited with code ${exit?.code ?? "unknown"}`;
  return {
    code: "crashed",
    message: `The agent ${how}.`,
    remedy: `What it said is on the terminal. ${resumeAdvice(session)}`,
  };
}
