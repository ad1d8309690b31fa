import type { Receipt } from "errand";
import type { Job, JobResult } from "./job.ts";
import type { ProviderProxy } from "./provider-proxy.ts";
import { isAboutWork, publicProblem } from "./public-problems.ts";

type ReceiptFields = Pick<Receipt, "outcome" | "error" | "answer" | "posture"> & { agent: { version: string | null } };

/** How a job ended, from what the engine says of it and what its proxy saw. */
export function resultOf(receipt: ReceiptFields, proxy: ProviderProxy, job: Job): JobResult {
  const { usage, lastFailure, warnings } = proxy;
  const cause = receipt.error && !job.signal.aborted && receipt.error.code !== "deadline" ? lastFailure : undefined;
  const error = cause?.problem ?? (receipt.error && publicProblem(receipt.error, job));
  const outcome =
    error?.code === "agent_error"
      ? "failed"
      : error?.code === "budget" || error?.code === "quota"
        ? "quota"
        : receipt.outcome;
  const detail = lastFailure?.detail ?? (cause ? undefined : detailOf(receipt, proxy, job));
  return {
    ending: {
      outcome,
      error,
      answer: receipt.answer,
      // An agent's idea of the cost comes from list prices, if it knows the model at all.
      usage: { ...usage, costUsd: null },
      warnings,
      posture: { ...receipt.posture, flags: [] },
      model: { requested: job.agent.model, observed: proxy.model },
      agentVersion: receipt.agent.version,
    },
    tokens: { input: usage.input + usage.cached, output: usage.output },
    ...(detail && { detail }),
  };
}

function detailOf({ error }: ReceiptFields, proxy: ProviderProxy, job: Job): string | undefined {
  if (!error || error.code === "cancelled" || error.code === "deadline") return undefined;
  if (job.coding && isAboutWork(error)) return undefined;
  // Once a model has answered, the agent's complaints may quote the conversation.
  if (proxy.calls > 0) return error.code;
  return `${error.code}: ${error.message.replaceAll(job.message, "[message]")} ${error.remedy}`;
}
