import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { createAdaptorServer } from "@hono/node-server";
import type { CodingMachine } from "errand";
import { pino } from "pino";
import { Refusal, wrongUsage } from "../core/refusal.ts";
import type { Settings } from "../core/settings.ts";
import type { StorageLocation } from "../database/open.ts";
import { Queue } from "../database/queue.ts";
import { createApp } from "../server/app.ts";
import { type Gateway, openStore, type Store } from "../store/open.ts";
import { lockFolder } from "../system/folder-lock.ts";
import { startStaleRunReaper } from "../worker/stale-run-reaper.ts";
import { startWorker } from "../worker/worker.ts";
import { type OperatorRequest, runOperation } from "./operations.ts";

/** How long the runs in progress have to end, once the process has been told to stop. */
const GRACE_MS = 25_000;

export interface ServeOptions {
  /** How many runs to do at once. Zero for a server that leaves them to workers. */
  concurrency: number;
  machine: CodingMachine;
  /** Absent for a worker. */
  server?: Omit<Settings, "url"> & { url?: string | undefined; host: string; port: number };
  /** The options that an operator's command needs to reach the same database. */
  locationFlags: string;
}

/** Runs a server, a worker or both, until a signal has stopped them. */
export async function serve(
  location: StorageLocation,
  secret: string | undefined,
  { concurrency, machine, server, locationFlags }: ServeOptions,
): Promise<void> {
  const log = pino(
    { timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (level) => ({ level }) } },
    pino.destination({ sync: true }),
  );
  const opened = Promise.withResolvers<Store>();
  const folder = location.database
    ? undefined
    : await lockFolder(location.data, async (request: OperatorRequest) => runOperation(await opened.promise, request));
  if (!location.database && !folder) {
    throw new Refusal(409, {
      code: "conflict",
      message: `Another errand-gateway is using ${location.data}.`,
      remedy: "Stop it, or give this one its own --data. Several share one database with --database.",
    });
  }
  const signalled = Promise.race(["SIGINT", "SIGTERM"].map((signal) => once(process, signal)));
  const store = await openStore(location, secret, log);
  opened.resolve(store);
  const gateway: Gateway = { ...store, queue: await Queue.open(store.queueConnection, log) };
  const stopStaleRunReaper = await startStaleRunReaper(gateway);
  const listener = server && (await listen(gateway, server));
  const runner =
    concurrency > 0 &&
    (await (await import("../worker/runner.ts")).openRunner(join(location.data, "work"), machine, log));
  const stopWorker = runner ? await startWorker(gateway, runner, concurrency) : undefined;
  log.info({ url: listener?.url, concurrency }, "ready");
  if (listener) await printNextSteps(gateway, listener.url, locationFlags, concurrency);

  await signalled;
  log.info("stopping");
  listener?.stopAccepting();
  await stopWorker?.(GRACE_MS);
  await listener?.close();
  stopStaleRunReaper();
  await gateway.queue.close();
  await gateway.db.destroy();
  folder?.release();
  log.info("stopped");
}

async function listen(
  gateway: Gateway,
  { host, port, url: given, ...settings }: NonNullable<ServeOptions["server"]>,
): Promise<{ url: string; stopAccepting(): void; close(): Promise<void> }> {
  const closing = new AbortController();
  // The app needs its address, which is known only once the port is.
  const app = Promise.withResolvers<ReturnType<typeof createApp>>();
  const server = createAdaptorServer({
    fetch: async (request, bindings) => (await app.promise).fetch(request, bindings),
  }) as Server;
  await once(server.listen(port, host), "listening").catch((error) => {
    throw wrongUsage(`It cannot listen on ${host}, port ${port}: ${error.code}.`, "Choose another --port or --host.");
  });
  const url = given ?? `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  app.resolve(createApp(gateway, { ...settings, url }, closing.signal));
  const closed = new Promise((resolve) => server.once("close", resolve));
  return {
    url,
    // Connections that are following a run stay, while this process may still be doing it.
    stopAccepting: () => void server.close(),
    async close() {
      closing.abort();
      const forceClose = setInterval(() => server.closeAllConnections(), 1000);
      await closed;
      clearInterval(forceClose);
    },
  };
}

async function printNextSteps({ db }: Gateway, url: string, locationFlags: string, concurrency: number): Promise<void> {
  const lines = [`errand-gateway is listening at ${url}`];
  if (concurrency === 0) lines.push("Runs need a worker: `errand-gateway worker`, with the same database and secret.");
  if (!(await db.selectFrom("user").select("id").limit(1).executeTakeFirst()))
    lines.push(
      "Make the first account, in another terminal:",
      `  errand-gateway user add YOUR@ADDRESS --operator${locationFlags}`,
    );
  console.error(lines.join("\n"));
}
