import type { Socket } from "node:net";
import type { Problem } from "../core/failure.ts";
import { type Secrets, secretsOf } from "../core/secrets.ts";
import { isRunning } from "../system/platform/index.ts";
import { alarm, deferred } from "../system/timing.ts";
import { Approvals } from "./approvals.ts";
import { isGoing } from "./nesting.ts";
import type { Plan } from "./preflight.ts";
import { Recorder } from "./recorder.ts";

const ORPHANED: Problem = {
  code: "cancelled",
  message: "The run that started this one has ended.",
  remedy: "Wait for a nested run before the turn ends.",
};

const ABANDONED: Problem = {
  code: "cancelled",
  message: "The program that started this sealed run has ended.",
  remedy: "Wait for a sealed run before the program exits.",
};

/** One run in a keeper's hands, from the queue to its receipt. */
export class Job {
  readonly id: string;
  readonly plan: Plan;
  readonly secrets: Secrets;
  readonly recorder: Recorder;
  readonly approvals: Approvals;
  /** Why the run must stop. The first reason stands. */
  reason: Problem | undefined;
  readonly #stopped = deferred();
  readonly #watchers = new Set<Socket>();
  readonly #disarm: () => void;
  readonly #parentWatch: NodeJS.Timeout | undefined;
  readonly #callerWatch: NodeJS.Timeout | undefined;
  #begun = false;
  #sealed = false;

  constructor(plan: Plan) {
    const { draft } = plan.record;
    this.id = draft.run;
    this.plan = plan;
    this.secrets = secretsOf(plan);
    this.recorder = new Recorder(draft, this.secrets, () => this.#wake());
    this.approvals = new Approvals(plan.settings, plan.attended, this.recorder);
    const { parent, sealed } = plan;
    // A keeper that was there before the parent is outside its tree, so nothing else would end this run with it.
    if (parent) this.#parentWatch = setInterval(() => isGoing(parent) || this.stop(ORPHANED), 200);
    if (sealed) this.#callerWatch = setInterval(() => isRunning(sealed.caller) || this.stop(ABANDONED), 200);
    this.#disarm = alarm(plan.deadline, () =>
      this.stop({
        code: "deadline",
        message: this.#begun
          ? "The deadline stopped the run."
          : "The deadline passed while the run was queued in its session.",
        remedy: "Continue the session, or run it again with a longer --timeout.",
      }),
    );
  }

  get stopped(): Promise<void> {
    return this.#stopped.promise;
  }

  begin(): void {
    this.#begun = true;
  }

  stop(reason: Problem): void {
    if (this.#sealed) return;
    this.reason = reason;
    this.seal();
    this.#stopped.resolve();
  }

  /** The work is over: a deadline or a cancel that comes during the tidying up changes nothing. */
  seal(): void {
    this.#sealed = true;
    this.#disarm();
    clearInterval(this.#parentWatch);
    clearInterval(this.#callerWatch);
    this.approvals.close();
  }

  watch(socket: Socket, attends: boolean): void {
    this.#watchers.add(socket);
    socket.write("\n");
    socket.on("close", () => {
      this.#watchers.delete(socket);
      if (attends) this.approvals.unattend();
    });
  }

  /** Tells every watcher that the receipt is there. */
  release(): void {
    for (const socket of this.#watchers) socket.destroy();
  }

  #wake(): void {
    for (const socket of this.#watchers) if (socket.writableLength === 0) socket.write("\n");
  }
}
