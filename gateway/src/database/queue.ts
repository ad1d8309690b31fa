import { EventEmitter } from "node:events";
import { sql } from "kysely";
import { type ConstructorOptions, fromKysely, PgBoss } from "pg-boss";
import type { Logger } from "pino";
import type { Database } from "./schema.ts";

/** Apart, so that only a worker with a sandbox gets coding runs, and those never keep a question waiting. */
const KINDS = ["asks", "coding"] as const;
const [FAILED, CHANNEL] = ["failed-asks", "errand_runs"];
/** The least that pg-boss takes. A worker that misses it is dead. */
const HEARTBEAT_SECONDS = 10;
/** The deadline ends a run. This only has to lie beyond the latest one. */
const EXPIRY_SECONDS = 86_000;

export type Kind = (typeof KINDS)[number];

interface JobData {
  run: string;
}

/** How processes reach each other, through the database alone: pg-boss for work, and notifications for changes to a run. */
export class Queue {
  readonly #boss: PgBoss;
  readonly #notifications = new EventEmitter().setMaxListeners(0);
  #listener: { close(): Promise<void> } | undefined;

  private constructor(boss: PgBoss) {
    this.#boss = boss;
  }

  static async open(queueConnection: ConstructorOptions, log: Logger): Promise<Queue> {
    const boss = new PgBoss({
      ...queueConnection,
      useListenNotify: true,
      schedule: false,
      superviseIntervalSeconds: 2,
      monitorIntervalSeconds: 2,
    });
    boss.on("error", (error) => log.error({ error: error.message }, "the queue failed"));
    await boss.start();
    await boss.createQueue(FAILED, { notify: true, retryLimit: 100, retryDelay: 2 });
    // No retry: the model may have been paid already.
    for (const kind of KINDS)
      await boss.createQueue(kind, {
        notify: true,
        retryLimit: 0,
        heartbeatSeconds: HEARTBEAT_SECONDS,
        expireInSeconds: EXPIRY_SECONDS,
        deadLetter: FAILED,
      });
    const queue = new Queue(boss);
    // What is missed while the connection is down is found by each listener's next poll.
    queue.#listener = await boss.getDb().listen?.(
      CHANNEL,
      (run) => queue.#notifications.emit(`run ${run}`),
      () => {},
    );
    // Fills pg-boss's cache. A miss inside a transaction would wait for ever for PGlite's only connection.
    for (const kind of KINDS) await boss.findJobs(kind, { id: crypto.randomUUID() });
    return queue;
  }

  /** Queues a run, if and when `transaction` commits. */
  async send(transaction: Database, kind: Kind, run: string, priority: number): Promise<void> {
    await this.#boss.send(kind, { run } satisfies JobData, { priority, db: fromKysely(transaction) });
  }

  /** Does runs, so many at a time. `signal` aborts if the job has been taken from this process. */
  async work(
    kind: Kind,
    localConcurrency: number,
    execute: (run: string, signal: AbortSignal) => Promise<void>,
  ): Promise<void> {
    const options = {
      localConcurrency,
      burstWhenBatchFull: true,
      pollingIntervalSeconds: 0.5,
      notifyPollingIntervalSeconds: 0.5,
      heartbeatRefreshSeconds: 2,
    };
    await this.#boss.work<JobData>(kind, options, async ([job]) => job && execute(job.data.run, job.signal));
  }

  /** Takes no more runs, and resolves when those in progress are done. */
  async stopWork(): Promise<void> {
    await Promise.all(KINDS.map((kind) => this.#boss.offWork(kind, { wait: true })));
  }

  /** Gets each run whose worker died or gave up. */
  async onFailed(settle: (run: string) => Promise<void>): Promise<void> {
    const options = { batchSize: 50, pollingIntervalSeconds: 2, notifyPollingIntervalSeconds: 2 };
    await this.#boss.work<JobData>(FAILED, options, async (jobs) => {
      for (const { data } of jobs) await settle(data.run);
    });
  }

  /** Calls `onChange` when a run changes, and every second in case a notification was missed. Returns what ends that. */
  watch(run: string, onChange: () => void): () => void {
    const timer = setInterval(onChange, 1000);
    this.#notifications.on(`run ${run}`, onChange);
    return () => {
      clearInterval(timer);
      this.#notifications.off(`run ${run}`, onChange);
    };
  }

  async close(): Promise<void> {
    await this.#listener?.close();
    await this.#boss.stop({ timeout: 5000 });
  }
}

/** Tells every process that a run has changed, once `db`'s transaction commits. An operator's command does it with no queue. */
export async function announce(db: Database, run: string): Promise<void> {
  await sql`select pg_notify(${CHANNEL}, ${run})`.execute(db);
}
