import type { Exit } from "../../core/receipt.ts";
import { layout } from "../../store/layout.ts";
import { append, readPieces, sizeOf } from "../../system/files.ts";
import { staySmall } from "../../system/memory.ts";
import { within } from "../../system/timing.ts";
import type { Job } from "../job.ts";
import type { TurnListener } from "./listener.ts";
import type { AgentProcess } from "./process.ts";
import type { AgentSlot } from "./slot.ts";

/** How long an interrupted agent has to save its history before it is signalled. */
const INTERRUPT_MS = 1000;

/** How a turn left its agent. */
export interface TurnExit {
  /** The exit for the receipt. */
  exit: Exit | null;
  /** The same, if errand did not cause it. */
  ownExit: Exit | null;
}

/** Sends one prompt, waits for the turn to end or be stopped, and leaves the agent warm or gone. */
export async function converse(job: Job, slot: AgentSlot, prompt: string, hearing: TurnListener): Promise<TurnExit> {
  const agent = await slot.begin(job, prompt, hearing.conversation, hearing);
  const logStart = agent.launch.logFile ? sizeOf(agent.launch.logFile) : 0;
  // While the agent starts up, so that nobody waits for these. The first look at the processes is the slow one.
  staySmall();
  agent.tree.observe();
  const lookout = setInterval(() => agent.tree.observe(), 2000);
  await Promise.race([hearing.ended, agent.exited, job.stopped]);
  clearInterval(lookout);
  // Checks are still to come under the same deadline.
  if (job.plan.checks.length === 0) job.seal();

  if (job.reason && !hearing.end && agent.dialogue.interrupt && !job.plan.sealed) {
    agent.tree.observe();
    agent.dialogue.interrupt();
    await within(INTERRUPT_MS, Promise.race([hearing.ended, agent.exited]));
  }
  const wentWell =
    hearing.end && !job.reason && hearing.problems.length === 0 && job.recorder.progress.spokeSinceDenial;
  const ownExit = wentWell && (await slot.keep(job, hearing)) ? null : await slot.vacate(job.reason !== undefined);
  keepAgentLog(job, agent, logStart, !wentWell || (ownExit?.code ?? 0) !== 0);
  agent.listener = undefined;
  return { exit: agent.exit ?? null, ownExit };
}

/** Copies this run's part of the agent's own log, and lets the driver look there for the cause of a failure. */
function keepAgentLog(job: Job, { launch, dialogue }: AgentProcess, start: number, failed: boolean): void {
  if (!launch.logFile) return;
  const end = sizeOf(launch.logFile);
  const log = job.secrets.hide([...readPieces(launch.logFile, Math.max(start, end - 2 ** 20), end)].join(""));
  if (log) append(layout.run(job.id, "agentLog"), log);
  if (failed) dialogue.consult?.(log);
}
