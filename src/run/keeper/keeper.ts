import type { Socket } from "node:net";
import { milliseconds } from "../../core/duration.ts";
import { type Problem, problemOf } from "../../core/failure.ts";
import { expireLogs } from "../../store/expiry.ts";
import { layout } from "../../store/layout.ts";
import { listFolder, readText, remove, replace } from "../../system/files.ts";
import { explainDenial } from "../../system/host.ts";
import { buildId } from "../../system/install.ts";
import { alarm } from "../../system/timing.ts";
import { AgentSlot } from "../agent/slot.ts";
import { turnStep } from "../agent/turn.ts";
import { execute } from "../execute.ts";
import { Job } from "../job.ts";
import { clearKeeper } from "../recovery.ts";
import { keepWarmMsOf, type RunSpec } from "../spec.ts";
import { askKeeper, type Reply, type Teller } from "./protocol.ts";
import { type Question, serve } from "./serve.ts";

const MOST_WARM = 4;
/** How long a new keeper waits for the run that it was started for. */
const FIRST_RUN_MS = 30_000;

const NOT_YOURS: Problem = {
  code: "forbidden",
  message: "That run may have rights that its teller lacks.",
  remedy: "Tell only a run that you started. The user can tell any, with `errand tell` in a terminal.",
};

/** The one process that runs a session's runs, in the order they came, and outlives their callers. */
export class Keeper {
  readonly #session: string;
  readonly #id: string;
  readonly #slot = new AgentSlot();
  readonly #jobs = new Map<string, Job>();
  #queue: Promise<void>;
  #keepWarmMs = FIRST_RUN_MS;
  #cancelIdle: (() => void) | undefined;
  #closing = false;
  #last: Job | undefined;

  /** No run starts before `ready`. */
  constructor(session: string, id: string, ready: Promise<void>) {
    this.#session = session;
    this.#id = id;
    this.#queue = ready;
    this.#cancelIdle = alarm(Date.now() + FIRST_RUN_MS, () => this.#close());
  }

  serve(socket: Socket): Promise<void> {
    return serve(socket, this.#jobs, (question, job) => this.#answer(question, job));
  }

  /** Cancels every run, and exits once each has its receipt. */
  shutDown(reason: Problem): void {
    for (const job of this.#jobs.values()) job.stop(reason);
    this.#close();
  }

  #answer(message: Question, job: Job | undefined): Reply {
    switch (message.op) {
      case "submit":
        // A keeper from before an update might misread the spec.
        if (message.release !== buildId()) this.#close();
        return this.#closing ? {} : this.#accept(message.spec);
      case "cancel":
        job?.stop({
          code: "cancelled",
          message: "The run was cancelled.",
          remedy: "Continue its session to go on from where it stopped.",
        });
        return {};
      case "decide": {
        const decided = job?.approvals.decide(message.approval, message.allowed);
        return decided ? { decided: job?.secrets.hideIn(decided) } : {};
      }
      case "tell":
        return job && !maySteer(message.teller, job.spec)
          ? { problem: NOT_YOURS }
          : { delivery: job?.tell(message.text) };
      case "retire":
        if (this.#jobs.size === 0) this.#close();
        return {};
    }
  }

  #accept(spec: RunSpec): Reply {
    let job: Job;
    try {
      job = new Job(spec, this.#id);
    } catch (error) {
      // Its half-made run will read as lost once this keeper is gone.
      this.#close();
      return { problem: problemOf(explainDenial(error)) };
    }
    this.#cancelIdle?.();
    remove(layout.warm(this.#id));
    this.#jobs.set(job.id, job);
    this.#keepWarmMs = keepWarmMsOf(spec);

    let work: Promise<void> | undefined;
    const finish = (): Promise<void> => (work ??= execute(job, turnStep(this.#slot)).then(() => this.#finished(job)));
    // A run that is stopped in the queue gets its receipt at once, not when its turn would have come.
    void job.stopped.then(finish);
    this.#queue = this.#queue.then(finish);
    return { accepted: true };
  }

  #finished(job: Job): void {
    this.#jobs.delete(job.id);
    expireLogs(milliseconds(job.spec.config.keepLogs));
    if (this.#jobs.size === 0 && !this.#slot.isWarm) {
      // Its watchers learn of the receipt as this process exits, so a caller that returns leaves none at work.
      this.#last = job;
      this.#close();
      return;
    }
    job.release();
    if (this.#jobs.size > 0 || this.#closing) return;
    this.#cancelIdle = alarm(Date.now() + this.#keepWarmMs, () => this.#close());
    this.#joinTheWarm();
  }

  /** Counts this keeper among the warm ones, and retires those that have been idle longest. */
  #joinTheWarm(): void {
    replace(layout.warm(this.#id), String(Date.now()));
    const warm = listFolder(layout.warm())
      .filter((name) => !name.endsWith(".tmp"))
      .map((keeper) => ({ keeper, since: Number(readText(layout.warm(keeper)) ?? 0) }));
    for (const { keeper } of warm.sort((a, b) => b.since - a.since).slice(MOST_WARM)) {
      remove(layout.warm(keeper));
      askKeeper(keeper, { op: "retire" }).catch(() => {});
    }
  }

  #close(): void {
    if (this.#closing) return;
    this.#closing = true;
    void this.#queue.then(async () => {
      await this.#slot.vacate();
      clearKeeper(this.#session, this.#id);
      // Not left to the exit, which takes as long as the caller's own.
      this.#last?.release();
      process.exit(0);
    });
  }
}

function maySteer({ isGranted, inside }: Teller, spec: RunSpec): boolean {
  return (!isGranted || spec.isGranted === true) && (inside === undefined || inside === spec.parent?.run);
}
