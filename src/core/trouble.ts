import type { FailureCode, Problem } from "./failure.ts";
import { clip } from "./printable.ts";
import { resetIn } from "./reset.ts";

/** An error as an agent reported it. */
export interface Trouble {
  message: string;
  /** The provider's HTTP status, where the agent gives it. */
  status?: number | undefined;
  /** Set by a driver that knows the cause for certain. */
  code?: FailureCode | undefined;
  remedy?: string | undefined;
  /** When a spent quota comes back, in epoch milliseconds, where the agent gives that apart from its message. */
  resetTime?: number | undefined;
}

const SIGNS: [FailureCode, RegExp][] = [
  ["region", /location is not supported|unsupported[_ ]country|not available in your (country|region)/i],
  [
    "quota",
    /\b429\b|RESOURCE_EXHAUSTED|quota (reached|exceeded|exhausted)|(exceeded|insufficient|exhausted).{1,20}quota|rate[_ -]?limit|usage limit|hit your .{0,20}limit|too many requests|credit balance is too low/i,
  ],
  [
    "unauthenticated",
    /\b401\b|unauthenticated|unauthorized|authentication[_ ](required|failed|error|timed out)|not (logged|signed) in|please (sign|log) in|(no|invalid|missing) (x-)?api[ -]key/i,
  ],
  // A renewal that the provider refused. One that could not reach it says nothing of the login.
  [
    "unauthenticated",
    /invalid_grant|failed to authenticate|could not be refreshed|refresh (request )?failed.{0,200}\b40[03]\b|(login|oauth \w+) (has )?expired|(run|use) \/login/i,
  ],
];

/** The cause of an agent's error. Only errors are read this way: an answer may well talk about a 401. */
export function causeOf({ message, status, code }: Trouble): FailureCode {
  if (code) return code;
  if (status === 401) return "unauthenticated";
  if (status === 402 || status === 429) return "quota";
  return SIGNS.find(([, sign]) => sign.test(message))?.[0] ?? "agent_error";
}

/** Puts an agent's error into errand's terms. `signIn` says how this agent is signed in. */
export function diagnose(trouble: Trouble, signIn: string, now: number): Problem {
  const code = causeOf(trouble);
  const message = clip(trouble.message.trim(), 4000);
  if (trouble.code && trouble.remedy && code !== "quota") return { code, message, remedy: trouble.remedy };
  switch (code) {
    case "unauthenticated":
      return { code, message, remedy: signIn };
    case "quota": {
      const { resetTime = 0 } = trouble;
      const reset = new Date(resetTime > now ? resetTime : (resetIn(message, now) ?? Number.NaN));
      const resetsAt = Number.isNaN(reset.getTime()) ? null : reset.toISOString();
      return { code, message, remedy: "Wait for the quota to come back, or choose another model or agent.", resetsAt };
    }
    case "region":
      return {
        code,
        message: `The provider does not serve your region: ${message}`,
        remedy: "Choose a model that is offered where you are. Signing in again will not help.",
      };
    default:
      return { code, message, remedy: trouble.remedy ?? "Read the run's log, and the agent's own output beside it." };
  }
}
