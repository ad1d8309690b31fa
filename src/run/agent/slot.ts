import type { Exit } from "../../core/receipt.ts";
import type { Driver, Signal } from "../../drivers/driver.ts";
import { DRIVERS } from "../../drivers/index.ts";
import { layout } from "../../store/layout.ts";
import type { Job } from "../job.ts";
import { handDown } from "../nesting.ts";
import type { TurnListener } from "./listener.ts";
import { prepareTurn } from "./message.ts";
import { AgentProcess } from "./process.ts";

/** How long an agent has to leave by itself after its turn, and then its leftovers. */
const TIMEOUT_MS = 5000;
export const LEFTOVERS_MS = 2000;
/** opencode runs git for a moment after each turn, and that is no leftover. */
const SETTLING_MS = 500;

/** The place of a session's one agent, which it keeps between runs while that is safe. */
export class AgentSlot {
  readonly keeper: string;
  readonly scratch: string;
  #agent: AgentProcess | undefined;
  /** Everything that the agent was started with. */
  #terms = "";
  /** What the agent has said of itself. It says some of that only once. */
  #identity: Extract<Signal, { type: "agent" }> = { type: "agent" };

  constructor(session: string, keeper: string) {
    this.keeper = keeper;
    this.scratch = layout.keeper(session, keeper, "scratch");
  }

  get isWarm(): boolean {
    return this.#agent !== undefined && this.#agent.exit === undefined;
  }

  /** Ends a warm agent that cannot serve this run. It comes before the snapshot, in case the agent writes as it leaves. */
  async makeRoom(job: Job): Promise<void> {
    if (!this.isWarm || this.#terms !== termsOf(job)) await this.vacate();
  }

  /** Sends a run's prompt, to the warm agent or to a new one that resumes `conversation`. */
  async begin(job: Job, prompt: string, conversation: string | null, hearing: TurnListener): Promise<AgentProcess> {
    const { plan, recorder } = job;
    const { settings, deadline, depth } = plan;
    const { turn, inbox } = prepareTurn(
      prompt === plan.prompt ? plan : { ...plan, prompt, attachments: { documents: [], media: [] } },
      this.scratch,
    );
    // A warm agent may not have been given the inbox.
    if (inbox.length > 0) await this.vacate();
    handDown(this.scratch, {
      run: job.id,
      session: plan.record.draft.session,
      folders: [settings.cwd, ...settings.addDirs],
      deadline,
      depth,
      posture: settings.posture,
      allowCommands: settings.allowCommands,
    });

    const warm = this.#agent !== undefined;
    const deadlineInMs = deadline - Date.now();
    const setup = {
      ...settings,
      addDirs: [...settings.addDirs, ...inbox],
      conversation,
      deadlineInMs,
      timeLeftMs: plan.keepWarmMs > 0 ? null : deadlineInMs,
      scratch: this.scratch,
      // A getter, so that node:crypto is loaded only for a driver that needs it.
      get nonce(): string {
        return crypto.randomUUID();
      },
    };
    const agent = this.#agent ?? new AgentProcess(this.keeper, plan, setup, hearing);
    this.#agent = agent;
    this.#terms = termsOf(job);
    agent.listener = hearing;
    agent.lines.clear();
    hearing.expand = (text) => agent.lines.expand(text);

    const { flags, agentTimeout = null } = agent.launch;
    recorder.record({ type: "started", command: agent.command, sandbox: agent.sandbox, flags, agentTimeout, warm });
    if (warm) hearing.signal(this.#identity);
    agent.dialogue.send(turn);
    return agent;
  }

  /** Keeps the agent for the next run if it can. An agent whose tools left anything running goes, and that with it. */
  async keep(job: Job, hearing: TurnListener): Promise<boolean> {
    const agent = this.#agent;
    const { isolatesCommands = false }: Driver = DRIVERS[job.plan.driver];
    if (!agent || !this.isWarm || job.plan.keepWarmMs === 0 || agent.launch.agentTimeout) return false;
    if (hearing.ranCommands && (await agent.tree.hasLeftovers(isolatesCommands, SETTLING_MS))) return false;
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

function termsOf({ plan }: Job): string {
  return JSON.stringify([plan.driver, plan.program, plan.settings, plan.env, plan.confinement]);
}
