import type { Exit } from "../../core/receipt.ts";
import type { Signal } from "../../drivers/dialogue.ts";
import type { Driver } from "../../drivers/driver.ts";
import { DRIVERS } from "../../drivers/index.ts";
import type { Job } from "../job.ts";
import { handDown } from "../nesting.ts";
import { keepWarmMsOf, type RunSpec, settingsOf } from "../spec.ts";
import type { TurnListener } from "./listener.ts";
import { prepareTurn } from "./message.ts";
import { AgentProcess } from "./process.ts";

/** How long an agent has to leave by itself after its turn, and then its leftovers. */
const TIMEOUT_MS = 5000;
const LEFTOVERS_MS = 2000;
/** opencode runs git for a moment after each turn, and that is no leftover. */
const SETTLING_MS = 500;

/** The place of a session's one agent, which it keeps between runs while that is safe. */
export class AgentSlot {
  #agent: AgentProcess | undefined;
  /** Everything that the agent was started with. */
  #terms = "";
  /** What the agent has said of itself. It says some of that only once. */
  #identity: Extract<Signal, { type: "agent" }> = { type: "agent" };

  get isWarm(): boolean {
    return this.#agent !== undefined && this.#agent.exit === undefined;
  }

  /** Ends a warm agent that cannot serve this run. */
  async makeRoom(job: Job): Promise<void> {
    if (!this.isWarm || this.#terms !== termsOf(job.spec)) await this.vacate();
  }

  /** Sends a prompt, to the warm agent or to a new one that resumes the listener's conversation. */
  async begin(job: Job, prompt: string, listener: TurnListener): Promise<AgentProcess> {
    const { spec, recorder, scratch } = job;
    const { turn, inbox } = prepareTurn(
      prompt === spec.prompt ? spec : { ...spec, prompt, attachments: { documents: [], media: [] } },
      scratch,
    );
    // A warm agent may not have been given the inbox.
    if (inbox.length > 0) await this.vacate();
    handDown(scratch, spec);

    const warm = this.#agent !== undefined;
    const settings = settingsOf(spec);
    const deadlineInMs = spec.deadline - Date.now();
    const setup = {
      ...settings,
      addDirs: [...settings.addDirs, ...inbox],
      conversation: listener.conversation,
      deadlineInMs,
      timeLeftMs: keepWarmMsOf(spec) > 0 ? null : deadlineInMs,
      scratch,
      nonce: crypto.randomUUID(),
    };
    const agent = this.#agent ?? new AgentProcess(job, setup, listener);
    this.#agent = agent;
    this.#terms = termsOf(spec);
    agent.listener = listener;
    agent.lines.clear();
    listener.expand = (text) => agent.lines.expand(text);

    const { flags, agentTimeout = null } = agent.launch;
    recorder.record({ type: "started", command: agent.command, sandbox: agent.sandbox, flags, agentTimeout, warm });
    if (warm) listener.signal(this.#identity);
    agent.dialogue.send(turn);
    return agent;
  }

  /** Keeps the agent for the next run if it can. An agent whose tools left anything running goes, and that with it. */
  async keep(job: Job, listener: TurnListener): Promise<boolean> {
    const agent = this.#agent;
    const { isolatesCommands = false }: Driver = DRIVERS[job.spec.agent.driver];
    if (!agent || !this.isWarm) return false;
    // Its next turn comes at once, and not every agent can resume a conversation.
    if (!job.inbox.isEmpty) return true;
    if (keepWarmMsOf(job.spec) === 0 || agent.launch.agentTimeout) return false;
    if (listener.ranCommands && (await agent.tree.hasLeftovers(isolatesCommands, SETTLING_MS))) return false;
    agent.tree.adoptAll();
    const { conversation, model, agent: program } = job.recorder.progress.receipt;
    this.#identity = {
      type: "agent",
      conversation: conversation ?? undefined,
      model: model.observed ?? undefined,
      version: program.version ?? undefined,
    };
    return true;
  }

  /** Ends the agent and its tree, at once if it is being `stopped`. Returns its exit if that was its own doing. */
  async vacate(stopped = false): Promise<Exit | null> {
    const agent = this.#agent;
    this.#agent = undefined;
    return (await agent?.end(stopped ? 0 : TIMEOUT_MS, stopped ? Number.POSITIVE_INFINITY : LEFTOVERS_MS)) ?? null;
  }
}

function termsOf(spec: RunSpec): string {
  const { agent, program, env, sandboxPolicy } = spec;
  return JSON.stringify([agent.driver, agent.args, program, settingsOf(spec), env, sandboxPolicy]);
}
