import { layout } from "../../store/layout.ts";
import { readSession } from "../../store/sessions.ts";
import { append, readPieces, sizeOf } from "../../system/files.ts";
import { staySmall } from "../../system/memory.ts";
import { within } from "../../system/timing.ts";
import type { AgentStep } from "../agent-step.ts";
import type { Job } from "../job.ts";
import { Artifacts } from "./artifacts.ts";
import { TurnListener } from "./listener.ts";
import type { AgentProcess } from "./process.ts";
import { settleTurn, type TurnExit } from "./result.ts";
import type { AgentSlot } from "./slot.ts";

/** How long an interrupted agent has to save its history before it is signalled. */
const INTERRUPT_MS = 1000;

/** The agent step of an ordinary run: each prompt is a turn over the agent's protocol. */
export function turnStep(slot: AgentSlot): AgentStep {
  return {
    makeRoom: (job) => slot.makeRoom(job),
    abandon: async () => void (await slot.vacate(true)),
    async work(job, prompt) {
      const conversation = readSession(job.spec.session.id)?.conversation ?? job.recorder.progress.receipt.conversation;
      const listener = new TurnListener(job, conversation);
      const artifacts = new Artifacts(job, conversation);
      const exit = await converse(job, slot, prompt, listener);
      return async (found) => settleTurn(job, listener, exit, found, await artifacts.collect());
    },
  };
}

/** Sends one prompt, waits for the turn to end or be stopped, and leaves the agent warm or gone. */
async function converse(job: Job, slot: AgentSlot, prompt: string, listener: TurnListener): Promise<TurnExit> {
  const agent = await slot.begin(job, prompt, listener);
  const logStart = agent.launch.logFile ? sizeOf(agent.launch.logFile) : 0;
  // While the agent starts up, so that nobody waits for these. The first look at the processes is the slow one.
  staySmall();
  agent.tree.observe();
  const lookout = setInterval(() => agent.tree.observe(), 2000);
  job.inbox.dialogue = agent.dialogue;
  await Promise.race([listener.ended, agent.exited, job.stopped]);
  job.inbox.dialogue = undefined;
  clearInterval(lookout);
  // Checks, the proof and another turn are still to come under the same deadline.
  if (job.spec.checks.length === 0 && !job.spec.test && job.inbox.isEmpty) job.endWork();

  if (job.reason && !listener.end && agent.dialogue.interrupt && !job.spec.sealed) {
    agent.tree.observe();
    agent.dialogue.interrupt();
    await within(INTERRUPT_MS, Promise.race([listener.ended, agent.exited]));
  }
  const wentWell =
    listener.end && !job.reason && listener.problems.length === 0 && job.recorder.progress.spokeSinceDenial;
  const mustStop = job.reason !== undefined || job.inbox.isWithAgent;
  const isKept = wentWell && !mustStop && (await slot.keep(job, listener));
  const ownExit = isKept ? null : await slot.vacate(mustStop);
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
  if (failed) dialogue.readLog?.(log);
}
