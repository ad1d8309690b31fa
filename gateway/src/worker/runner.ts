import { type CodingMachine, checkCoding, checkSealing, deleteSealedRun, Failure, start } from "errand";
import type { Logger } from "pino";
import { runCodingJob } from "./coding.ts";
import { resultOf } from "./ending.ts";
import type { Job, JobResult, Runner } from "./job.ts";
import { ProviderProxy } from "./provider-proxy.ts";
import { openProxyServer, type ProxyServer } from "./proxy-server.ts";
import { lockWorkFolder } from "./work-folder.ts";

const REFUSED = {
  outcome: "not_run",
  answer: "",
  posture: { name: "readonly", flags: [], enforcedBy: [] },
  agent: { version: null },
} satisfies Omit<Parameters<typeof resultOf>[0], "error">;

/** Runs jobs through errand's engine, with their files under `folder`, which other workers on this machine may share. */
export async function openRunner(folder: string, machine: CodingMachine, log: Logger): Promise<Runner> {
  const own = await lockWorkFolder(folder);
  process.env.ERRAND_HOME = own.path;
  // A gateway may have been started from some run's shell, whose limits are not those of its users.
  delete process.env.ERRAND_PARENT;
  delete process.env.DEADLINE_EPOCH;

  const [server, { noSandbox, agents }, noCoding] = await Promise.all([
    openProxyServer(),
    checkSealing(),
    checkCoding(machine),
  ]);
  const drivers = agents.map(({ id, version, problem }) => [id, problem?.message ?? version ?? "installed"]);
  log.info({ sandbox: noSandbox === null, coding: noCoding === null, drivers: Object.fromEntries(drivers) }, "drivers");
  if (noSandbox) log.warn({ cause: noSandbox }, "there is no sandbox, so only drivers that read no files will run");
  if (noCoding) log.warn({ cause: noCoding }, "there is no sandbox for coding runs, so this worker takes none");
  return {
    codes: noCoding === null,
    run: (job) => (job.coding ? runCodingJob(job, { ...machine, ...job.coding }, server) : run(job, server, log)),
    async close() {
      await server.close();
      await own.release();
    },
  };
}

async function run(job: Job, server: ProxyServer, log: Logger): Promise<JobResult> {
  const { driver, model, instructions, api } = job.agent;
  const proxy = new ProviderProxy(job);
  try {
    const handle = await start({
      agent: driver,
      model,
      prompt: job.message,
      deadline: job.deadline,
      // Or errand's default would end a long run early.
      timeoutMs: Math.max(0, Number(job.deadline) - Date.now()),
      sealed: { instructions, provider: { api, baseUrl: server.url, key: server.register(proxy) } },
    });
    const signal = AbortSignal.any([job.signal, proxy.closed]);
    for await (const event of handle.events({ signal })) if (event.type === "text") job.onEvent(event);
    // Not after the agent has gone: the provider charges for as long as it is listened to.
    const [receipt] = await Promise.all([handle.cancel(), proxy.close()]);
    // The answer has been paid for, whatever becomes of its files.
    await deleteSealedRun(handle.id).catch((error) => log.error({ error: String(error) }, "a run's files remain"));
    return resultOf(receipt, proxy, job);
  } catch (error) {
    if (!(error instanceof Failure) || proxy.calls > 0) throw error;
    // errand refused the request, as it does a message of over 8 MB. A throw would charge the whole reservation.
    const { code, message, remedy } = error;
    return resultOf({ ...REFUSED, error: { code, message, remedy } }, proxy, job);
  } finally {
    await proxy.close();
  }
}
