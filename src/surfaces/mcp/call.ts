import { SdkError, type ServerContext } from "@modelcontextprotocol/server";
import type { Bounds } from "../../api/delegation/bounds.ts";
import { reportOf } from "../../api/delegation/report.ts";
import { redeemTicket, Ticket } from "../../api/delegation/tickets.ts";
import { startRun } from "../../api/run.ts";
import { handleOf } from "../../api/runs.ts";
import type { RunHandle } from "../../core/handle.ts";
import { isOver } from "../../core/outcome.ts";
import { picturesOf } from "../../features/media/pictures.ts";
import { isInsideRun } from "../../run/nesting.ts";
import type { Caller, FullRequest } from "../../run/request.ts";
import { deferred, within, withTimeLimit } from "../../system/timing.ts";
import type { Answer } from "./answer.ts";
import { askPerson, askPersonNow, resumption } from "./approval.ts";
import type { Connection } from "./connection.ts";
import type { Following } from "./following.ts";
import { reportProgress } from "./progress.ts";
import { WORDING } from "./wording.ts";

const TIMED_OUT = /time[d_ -]*out|deadline/i;
const REPEATED = "This call repeats one that was cut off, so this is that call's run and not a new one.";

interface WaitOptions {
  seconds?: number | undefined;
  offset?: number | undefined;
  /** False if no approval should be put to the person. */
  mayAsk?: boolean;
}

export interface Incoming {
  tool: string;
  parameters: unknown;
  context: ServerContext;
  /** Whether the host can put a form to the person. */
  canAsk: boolean;
}

/** One tool call, and what its end means for the run that it is about. */
export class Call {
  readonly bounds: Bounds;
  readonly #connection: Connection;
  readonly #incoming: Incoming;
  readonly #arrivedAt = Date.now();
  /** Fires if the client meant to stop the work, and not if it only ran out of time or went away. */
  readonly #cancelled = new AbortController();
  readonly #left = deferred();
  readonly #stopProgress: () => void;
  #ticket: Ticket | undefined;
  #describe = (): string => "starting";

  constructor(connection: Connection, incoming: Incoming) {
    this.bounds = connection.bounds;
    this.#connection = connection;
    this.#incoming = incoming;
    this.#stopProgress = reportProgress(incoming.context, () => this.#describe());
    const { signal } = incoming.context.mcpReq;
    if (signal.aborted) this.#leave();
    else signal.addEventListener("abort", this.#leave);
  }

  /** Starts the run that `build` asks for, within this server's bounds, and waits for it. */
  run(build: (caller: Caller) => FullRequest | Promise<FullRequest>, wait: WaitOptions = {}): Promise<Answer> {
    return this.start(async (id, signal) => {
      const caller = { signal, folder: this.bounds.folder, grant: this.bounds };
      return startRun({ ...(await build(caller)), id }, caller);
    }, wait);
  }

  /** Starts a run under the id that `launch` is given, unless this call has been made before, and waits for it. */
  async start(
    launch: (id: string, signal: AbortSignal) => Promise<RunHandle>,
    wait: WaitOptions = {},
  ): Promise<Answer> {
    const { tool, parameters, context } = this.#incoming;
    if (resumption(context)) return this.wait("", wait);
    // A model that repeats a call which timed out may well shorten its wait.
    const ticket = await Ticket.for([this.bounds.folder, tool, { ...Object(parameters), wait_seconds: undefined }]);
    this.#ticket = ticket;
    if (context.mcpReq.signal.aborted) ticket.abandon();
    try {
      const handle = ticket.isRepeat
        ? handleOf(this.bounds.run(ticket.run))
        : await launch(ticket.run, this.#cancelled.signal);
      return await this.#follow(handle, { until: this.#until(wait), owns: true });
    } catch (error) {
      redeemTicket(ticket.run);
      throw error;
    }
  }

  /** Waits for a run that this call did not start, or takes a call up again with the person's decision. */
  async wait(reference: string, wait: WaitOptions): Promise<Answer> {
    const resumed = resumption(this.#incoming.context);
    const handle = handleOf(this.bounds.run(resumed?.run ?? reference));
    if (!resumed) return this.#follow(handle, { ...wait, until: this.#until(wait), owns: false });
    const { allowed, approval, until, owns } = resumed;
    if (allowed !== undefined) await handle.decide(allowed, approval);
    return this.#follow(handle, { until, owns, mayAsk: allowed !== undefined });
  }

  /** Does `wait` for as long as this call may take. What it says is the call's progress. */
  async during(
    seconds: number | undefined,
    wait: (signal: AbortSignal, say: (progress: string) => void) => Promise<void>,
  ): Promise<void> {
    const say = (progress: string): void => {
      this.#describe = () => progress;
    };
    await withTimeLimit(this.#until({ seconds }) - Date.now(), this.#incoming.context.mcpReq.signal, (signal) =>
      wait(signal, say),
    );
  }

  /** The call has its answer, so a cancel that comes now is too late to mean anything. opencode always sends one. */
  end(): void {
    this.#stopProgress();
    this.#incoming.context.mcpReq.signal.removeEventListener("abort", this.#leave);
  }

  readonly #leave = (): void => {
    const { reason } = this.#incoming.context.mcpReq.signal;
    this.#stopProgress();
    this.#left.resolve();
    const timedOut = typeof reason === "string" && TIMED_OUT.test(reason);
    if (timedOut) this.#connection.timedOutAfter(Date.now() - this.#arrivedAt);
    // The SDK's own error stands for a closed connection.
    if (timedOut || reason instanceof SdkError) this.#ticket?.abandon();
    else this.#cancelled.abort();
  };

  #until({ seconds }: WaitOptions): number {
    return this.#arrivedAt + this.#connection.waitMs(seconds);
  }

  async #follow(
    handle: RunHandle,
    { until, owns, mayAsk = true, offset }: WaitOptions & { until: number; owns: boolean },
  ): Promise<Answer> {
    const { context, canAsk } = this.#incoming;
    // The agent of another run is no person, whatever it says that it can show.
    const asks = mayAsk && canAsk && !isInsideRun();
    const isNewer = context.mcpReq.envelope !== undefined;
    let receipt = await handle.receipt();
    const following = owns || !isOver(receipt.outcome) ? this.#connection.follow(handle, receipt) : undefined;
    this.#describe = () => `${receipt.agent.id}, run ${handle.id}: ${following?.activity.line}`;
    // A model that has been told of an approval already waits on, for the person's `errand approve`.
    const known = owns || asks ? undefined : receipt.approval?.id;
    while (following && !isOver(receipt.outcome) && Date.now() < until && !context.mcpReq.signal.aborted) {
      const [{ approval }, asked] = [receipt, receipt];
      const isNew = approval !== undefined && approval.id !== known;
      if (isNew && (!asks || isNewer)) break;
      const form = isNew
        ? this.#connection.form(`${handle.id} ${approval.id}`, () => askPersonNow(context, handle, asked, approval))
        : undefined;
      const isDismissed = (await this.#news(following, until, approval?.id, form)) === false;
      const isLast = following.isOver || isDismissed;
      receipt = await handle.receipt();
      if (isLast) break;
    }

    if (owns && this.#cancelled.signal.aborted) {
      redeemTicket(handle.id);
      receipt = await handle.cancel({ timeoutMs: 0 });
    } else if (receipt.approval && asks && isNewer && !context.mcpReq.signal.aborted) {
      this.#ticket?.abandon();
      return askPerson(receipt, receipt.approval, { run: handle.id, approval: receipt.approval.id, until, owns });
    }
    if (!context.mcpReq.signal.aborted) redeemTicket(handle.id);
    const extra = {
      conversation_id: receipt.agent.id === "agy" ? receipt.conversation : undefined,
      activity: receipt.outcome === "running" ? following?.activity.line : undefined,
      note: this.#ticket?.isRepeat ? REPEATED : undefined,
    };
    return {
      ...reportOf(receipt, WORDING, extra, offset),
      pictures: offset === undefined ? await picturesOf(receipt) : [],
    };
  }

  /**
   * Waits until the run ends or its oldest approval is no longer `current`, the time is up, or the client leaves.
   * If `form` closes first, returns whether that decided anything.
   */
  async #news(
    following: Following,
    until: number,
    current: string | undefined,
    form?: Promise<boolean>,
  ): Promise<unknown> {
    const news = deferred();
    const look = (): void => {
      const [oldest] = following.approvals;
      // Not at once: when a log is read from its start, the decision may be its very next event.
      if (following.isOver || oldest !== current) setTimeout(news.resolve, following.isOver ? 0 : 10);
    };
    following.on("change", look);
    look();
    try {
      return await within(until - Date.now(), Promise.race([news.promise, this.#left.promise, form ?? news.promise]));
    } finally {
      following.off("change", look);
    }
  }
}
