import { type CodingMachine, type CodingResult, type Problem, runCoding } from "errand";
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
  const agent = { version: null as string | null };
  // Not after the agent has gone: the provider charges for as long as it is listened to.
  const close = (): Promise<void> => proxy.close();
  job.signal.addEventListener("abort", close);
  const result = await runCoding({
    ...given,
    ...{ agent: driver, model, instructions, allowHosts: hosts, prompt: job.message, deadline: job.deadline },
    provider: { api, baseUrl: server.url, key: server.register(proxy) },
    signal: AbortSignal.any([job.signal, proxy.closed]),
    onEvent(event) {
      if (event.type === "agent") {
        agent.version = event.version ?? agent.version;
        // Its conversation goes with the sandbox.
        job.onEvent({ ...event, conversation: undefined });
      } else if (event.type === "started") job.onEvent({ ...event, sandbox: undefined });
      // The proxy counts usage, and the gateway ends the run.
      else if (event.type !== "usage" && event.type !== "end") job.onEvent(event);
    },
  }).catch((error): Pick<CodingResult, "outcome" | "error" | "answer"> => {
    const problem: Problem = { code: "unsupported", message: String(error.message), remedy: error.remedy ?? "" };
    return { outcome: proxy.calls > 0 ? "failed" : "not_run", error: problem, answer: "" };
  });
  await close();

  const posture = { name: given.request.posture, flags: [], enforcedBy: ["os" as const] };
  const ended = resultOf({ ...result, posture, agent }, proxy, job);
  const { ending } = ended;
  if (ending.error?.code === "quota") ending.error.resetsAt = retryTime();
  if (!("logs" in result)) return ended;
  const isOwn = result.error && isAboutWork(result.error) && result.error.code === ending.error?.code;
  return { ...ended, result: { ...(result as CodingResult), error: isOwn ? result.error : null } };
}
