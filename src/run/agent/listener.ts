import type { Problem } from "../../core/failure.ts";
import { diagnose, type Trouble } from "../../core/trouble.ts";
import { tokensOf } from "../../core/usage.ts";
import type { Signal } from "../../drivers/dialogue.ts";
import { DRIVERS } from "../../drivers/index.ts";
import { noteQuota } from "../../store/quotas.ts";
import { passedThrough } from "../../system/memory.ts";
import { deferred } from "../../system/timing.ts";
import type { Job } from "../job.ts";
import type { Listener } from "./process.ts";

const MOST_OUTPUT = 2 ** 30;
// The first may only mean that a token is being renewed. The rest of an agent's ten tries take minutes.
const REFUSED_LOGINS = 3;

/** Listens to an agent for one turn: records what it does, gathers the evidence, and stops a run that cannot succeed. */
export class TurnListener implements Listener {
  readonly problems: Problem[] = [];
  retrying: Problem | undefined;
  end: Extract<Signal, { type: "end" }> | undefined;
  stderr = "";
  /** Whether a tool ran that could have started a process. */
  ranCommands = false;
  /** Reads back a string that was too long to hold. */
  expand: (text: string) => Iterable<string> = (text) => [text];
  readonly #job: Job;
  readonly conversation: string | null;
  readonly #ended = deferred();
  #output = 0;
  #refusals = 0;

  /** `conversation` is the one that this turn must continue, if any. */
  constructor(job: Job, conversation: string | null) {
    this.#job = job;
    this.conversation = conversation;
  }

  get ended(): Promise<void> {
    return this.#ended.promise;
  }

  raw(stream: "stdout" | "stderr", piece: string): void {
    this.#job.recorder.raw(stream, piece);
    if (stream === "stderr") this.stderr = this.#job.secrets.hide(this.stderr + piece).slice(-2000);
    passedThrough(piece.length);
    this.#output += piece.length;
    if (this.#output < MOST_OUTPUT) return;
    this.#job.stop({
      code: "output_limit",
      message: "The agent printed over 1 GB.",
      remedy: "Ask it to write long output to a file.",
    });
  }

  signal(signal: Signal): void {
    const { recorder, approvals } = this.#job;
    // What a stranger to this conversation says is no answer.
    if (this.#job.reason?.code === "conversation_lost" && signal.type === "text") return;
    // After its end, only a turn's errors still count: agy reports some on its way out.
    if (this.end && signal.type !== "trouble" && signal.type !== "denied") return;
    switch (signal.type) {
      case "message":
        recorder.endMessage();
        break;
      case "text":
        if (signal.text !== "") this.#advanced();
        for (const piece of this.expand(signal.text)) recorder.text(piece);
        break;
      case "request":
        this.ranCommands ||= signal.action.kind !== "edit";
        approvals.request(signal);
        break;
      case "tool":
        this.#advanced();
        this.ranCommands ||= signal.kind !== "read" && signal.kind !== "edit";
        recorder.record(signal);
        break;
      case "agent":
        this.#identified(signal);
        break;
      case "usage":
        recorder.record(signal);
        this.#checkBudget();
        break;
      case "quota":
        // A sealed run has another's key, and leaves no trace.
        if (!this.#job.spec.sealed) noteQuota(this.#job.spec.agent.id, signal.windows);
        break;
      case "retry":
        this.#retried(signal);
        break;
      case "trouble":
        if (signal.fatal) this.#job.stop(this.#diagnose(signal));
        else if (this.problems.length < 20) this.problems.push(this.#diagnose(signal));
        break;
      case "end":
        this.end = signal;
        this.#ended.resolve();
        break;
      default:
        recorder.record(signal);
    }
  }

  refused(host: string): void {
    this.#job.recorder.refused(host);
  }

  #advanced(): void {
    this.retrying = undefined;
    this.#refusals = 0;
  }

  #identified(signal: Extract<Signal, { type: "agent" }>): void {
    const { recorder } = this.#job;
    const { conversation, model, version } = signal;
    if (conversation && this.conversation && conversation !== this.conversation) {
      this.#job.stop(
        this.#diagnose({ code: "conversation_lost", message: `the agent opened ${conversation} instead.` }),
      );
      return;
    }
    const known = recorder.progress.receipt;
    const isNews = (heard: string | undefined, held: string | null): boolean => heard !== undefined && heard !== held;
    if (
      isNews(conversation, known.conversation) ||
      isNews(model, known.model.observed) ||
      isNews(version, known.agent.version)
    ) {
      recorder.record(signal);
    }
  }

  #retried(trouble: Trouble): void {
    this.retrying = this.#diagnose(trouble);
    this.#job.recorder.record({ type: "retry", message: this.retrying.message });
    if (this.retrying.code === "unauthenticated" && ++this.#refusals >= REFUSED_LOGINS) this.#job.stop(this.retrying);
  }

  #checkBudget(): void {
    const { maxTokens } = this.#job.spec;
    const spent = tokensOf(this.#job.recorder.progress.usage);
    if (maxTokens === undefined || spent <= maxTokens) return;
    this.#job.stop({
      code: "budget",
      message: `The run used ${spent} tokens, past its budget of ${maxTokens}.`,
      remedy: "Continue the session. A larger --max-tokens gives it more room.",
      resetsAt: null,
    });
  }

  #diagnose(trouble: Trouble): Problem {
    const problem = diagnose(trouble, DRIVERS[this.#job.spec.agent.driver].signIn, Date.now());
    if (problem.code !== "conversation_lost") return problem;
    return {
      code: problem.code,
      message: `The conversation ${this.conversation} could not be resumed, so its context is lost: ${problem.message}`,
      remedy: "Check the id and the folder that it began in, or start a new session.",
    };
  }
}
