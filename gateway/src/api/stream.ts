import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { Refusal } from "../core/refusal.ts";
import type { Gateway } from "../store/open.ts";
import { eventsOf, findRun, type Run } from "../store/runs.ts";
import { tokenOwner } from "../store/tokens.ts";

/** Proxies close a connection that is silent for long. */
const HEARTBEAT_MS = 10_000;

/**
 * Yields a run at the start and whenever it may have changed, until it has ended or `signal` aborts.
 * It throws once `token` no longer works.
 */
export async function* statesOf(
  { db, queue }: Gateway,
  id: string,
  token: string,
  signal: AbortSignal,
): AsyncGenerator<Run> {
  let changed = Promise.withResolvers<void>();
  const wake = (): void => changed.resolve();
  const unwatch = queue.watch(id, wake);
  signal.addEventListener("abort", wake);
  try {
    while (!signal.aborted) {
      changed = Promise.withResolvers();
      const run = await findRun(db, id, (await tokenOwner(db, token)).user.id);
      yield run;
      if (run.state === "ended") return;
      await changed.promise;
    }
  } finally {
    unwatch();
    signal.removeEventListener("abort", wake);
  }
}

/** Sends `run`, each event after `Last-Event-ID`, and `receipt`. A stream that ends without a receipt can be resumed. */
export function streamRun(context: Context, gateway: Gateway, states: AsyncIterable<Run>): Response {
  context.header("x-accel-buffering", "no");
  let sent = Number(/^\d{1,9}$/.exec(context.req.header("last-event-id") ?? "")?.[0] ?? 0);
  return streamSSE(context, async (stream) => {
    let lastHeartbeatAt = 0;
    try {
      for await (const { id, state, receipt } of states) {
        if (lastHeartbeatAt === 0) await stream.writeSSE({ event: "run", data: JSON.stringify({ run: id }) });
        // After the run was read, so that one which had ended then has all its events here.
        for (const { number, event } of await eventsOf(gateway.db, id, sent)) {
          await stream.writeSSE({ event: "event", id: String(number), data: JSON.stringify(event) });
          sent = number;
        }
        if (state === "ended") return await stream.writeSSE({ event: "receipt", data: JSON.stringify(receipt) });
        if (Date.now() - lastHeartbeatAt < HEARTBEAT_MS) continue;
        await stream.write(": waiting\n\n");
        lastHeartbeatAt = Date.now();
      }
    } catch (error) {
      // A client that resumes is told of a refusal then.
      if (!(error instanceof Refusal)) gateway.log.warn({ error: String(error) }, "a stream of events broke");
    }
  });
}
