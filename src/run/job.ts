import type { Socket } from "node:net";
import { milliseconds } from "../core/duration.ts";
import type { Delivery } from "../core/event.ts";
import type { Problem } from "../core/failure.ts";
import { isRange } from "../core/review.ts";
import { type Secrets, secretsOf } from "../core/secrets.ts";
import { layout } from "../store/layout.ts";
import { createRun } from "../store/runs.ts";
import { addRun, updateSession } from "../store/sessions.ts";
import { append } from "../system/files.ts";
import { isRunning } from "../system/platform/index.ts";
import { stoppedBy } from "../system/stop-signal.ts";
import { aborted, alarm, withTimeLimit } from "../system/timing.ts";
import { Approvals } from "./approvals.ts";
import { Inbox } from "./inbox.ts";
import { isGoing } from "./nesting.ts";
import { firstRecord } from "./record.ts";
import { Recorder } from "./recorder.ts";
import { canBeTold, type RunSpec } from "./spec.ts";

const WIND_DOWN_MS = 15_000;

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
  readonly spec: RunSpec;
  readonly keeper: string;
  /** A private folder that the agent can read and write. It lasts as long as the keeper. */
  readonly scratch: string;
  /** How long a stopped process tree has between the request to end and the kill. No shorter wait exceeds it. */
  readonly graceMs: number;
  readonly secrets: Secrets;
  readonly recorder: Recorder;
  readonly approvals: Approvals;
  readonly inbox: Inbox;
  /** Why the run must stop. The first reason stands. */
  reason: Problem | undefined;
  readonly #stop = new AbortController();
  readonly signal: AbortSignal = this.#stop.signal;
  readonly stopped: Promise<void> = aborted(this.signal);
  readonly #watchers = new Set<Socket>();
  readonly #disarm: () => void;
  readonly #watches: NodeJS.Timeout[] = [];
  #begun = false;
  #over = false;

  /** Stores the run as this keeper's, which makes it known to everyone. */
  constructor(spec: RunSpec, keeper: string) {
    const { id, session, parent, sealed, reviews } = spec;
    this.id = id;
    this.spec = spec;
    this.keeper = keeper;
    this.scratch = layout.keeper(session.id, keeper, "scratch");
    this.graceMs = milliseconds(spec.config.stopGrace);
    this.secrets = secretsOf(spec);

    const record = { ...firstRecord(spec), keeper, ...(canBeTold(spec) && { canBeTold: true }) };
    addRun(session.id, id);
    createRun(record, this.secrets.hide(spec.prompt));
    if (reviews && !isRange(reviews.run)) append(layout.run(reviews.run, "reviews"), `${id}\n`);
    updateSession(session.id, { habits: session.habits });

    this.recorder = new Recorder(record.draft, this.secrets, () => this.#wake());
    this.approvals = new Approvals(spec, this.recorder);
    this.inbox = new Inbox(this.recorder);
    // A keeper that was there before the parent is outside its tree, so nothing else would end this run with it.
    if (parent) this.#watches.push(setInterval(() => isGoing(parent) || this.stop(ORPHANED), 200));
    if (sealed) this.#watches.push(setInterval(() => isRunning(sealed.caller) || this.stop(ABANDONED), 200));
    this.#disarm = alarm(spec.deadline, () => this.stopAtDeadline());
  }

  begin(): void {
    this.#begun = true;
  }

  /** Passes words on to the agent. Undefined if its work is over. */
  tell(text: string): Delivery | undefined {
    if (this.#over) return undefined;
    // They are part of the task from now on, for a reviewer too.
    append(layout.run(this.id, "prompt"), `\n\n${this.secrets.hide(text)}`);
    return this.inbox.add(text);
  }

  stop(reason: Problem): void {
    if (this.#over) return;
    this.reason = reason;
    this.endWork();
    this.#stop.abort();
  }

  stopAtDeadline(): void {
    this.stop({
      code: "deadline",
      message: this.#begun
        ? "The deadline stopped the run."
        : "The deadline passed while the run was queued in its session.",
      remedy: "Continue the session, or run it again with a longer --timeout.",
    });
  }

  /** Does a step that must be taken even after a stop, such as finding the changes. It too ends soon after one. */
  async windDown<T>(step: () => Promise<T>): Promise<T> {
    const left = this.reason ? 0 : Math.max(0, this.spec.deadline - Date.now());
    return withTimeLimit(left + WIND_DOWN_MS, undefined, (signal) => stoppedBy(signal, step));
  }

  /** The work is over: a deadline or a cancel that comes during the tidying up changes nothing. */
  endWork(): void {
    this.#over = true;
    this.#disarm();
    this.#watches.forEach(clearInterval);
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
