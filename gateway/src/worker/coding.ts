import { type CodingMachine, type CodingResult, type RunEvent, runCoding } from "errand";
import type { CodingInputs } from "../store/coding.ts";
import { retryTime } from "../store/shortfalls.ts";
import { resultOf } from "./ending.ts";
import type { Job, JobResult } from "./job.ts";
import { ProviderProxy } from "./provider-proxy.ts";
import type { ProxyServer } from "./proxy-server.ts";
import { isAboutWork } from "./public-problems.ts";

/** Does a coding run through errand's engine. Its sandbox gets a token for the proxy, and never the provider's key. */
export async function runCodingJob(
  job: Job,
  given: CodingInputs & CodingMachine,
  server: ProxyServer,
): Promise<JobResult> {
  const { driver, model, instructions, api, hosts } = job.agent;
  const proxy = new ProviderProxy(job);
  const posture = { name: given.request.posture, flags: [], enforcedBy: ["os" as const] };
  const agent: { version: string | null } = { version: null };
  // Not after the agent has gone: the provider charges for as long as it is listened to.
  job.signal.addEventListener("abort", () => proxy.close());
  let result: CodingResult;
  try {
    result = await runCoding({
      ...given,
      ...{ agent: driver, model, instructions, allowHosts: hosts, prompt: job.message, deadline: job.deadline },
      provider: { api, baseUrl: server.url, key: server.register(proxy) },
      signal: AbortSignal.any([job.signal, proxy.closed]),
      onEvent(event) {
        if (event.type === "agent") agent.version = event.version ?? agent.version;
        const shown = forUser(event);
        if (shown) job.onEvent(shown);
      },
    }).finally(() => proxy.close());
  } catch (error) {
    // A fault of this machine. Once the agent has been at work, another worker may well do better.
    const [outcome, code] =
      proxy.calls > 0 ? (["lost", "keeper_died"] as const) : (["not_run", "unsupported"] as const);
    return resultOf(
      { outcome, error: { code, message: String(error), remedy: "" }, answer: "", posture, agent },
      proxy,
      job,
    );
  }
  const ended = resultOf({ ...result, posture, agent }, proxy, job);
  const { error } = ended.ending;
  if (error?.code === "quota") error.resetsAt = retryTime();
  const isOwn = error && isAboutWork(error) && error.code === result.error?.code;
  return { ...ended, codingResult: { ...result, error: isOwn ? result.error : null } };
}

function forUser(event: RunEvent): RunEvent | undefined {
  // Its conversation goes with the sandbox, whose argv names folders of this machine.
  if (event.type === "agent") return { ...event, conversation: undefined };
  if (event.type === "started") return { ...event, sandbox: undefined };
  // The proxy counts usage, and the gateway ends the run.
  return event.type === "usage" || event.type === "end" ? undefined : event;
}
