import type { FailureCode, Problem } from "errand";
import type { Agent } from "../store/agents.ts";

// All that a user is told of a failure. What the engine, an agent or a provider says can hold a path, argv or a key.

const TELL_OPERATOR = "Tell the gateway's operator, whose log has the cause.";
const ASK_AGAIN = "Ask again, and tell the gateway's operator if it happens again.";
const NO_QUOTA = { message: "The agent's provider has no quota for it now.", remedy: ASK_AGAIN, resetsAt: null };

export function overBudget({ maxTokens }: Agent, begun: boolean): Problem {
  const limit = `the agent's limit of ${maxTokens} tokens for one run`;
  return {
    code: "budget",
    message: begun ? `The run reached ${limit}.` : `The message does not fit in ${limit}.`,
    remedy: "Ask for less, or ask the gateway's operator to raise the limit.",
    resetsAt: null,
  };
}

/** Never `unauthenticated`, which would send the user to log in to the gateway again. */
export function providerProblem(status: number | undefined): Problem {
  if (status === 402 || status === 429) return { code: "quota", ...NO_QUOTA };
  if (status === 401 || status === 403)
    return { code: "agent_error", message: "The agent's provider refused the gateway's key.", remedy: TELL_OPERATOR };
  return {
    code: "agent_error",
    message: `The agent's provider ${status ? `answered ${status}` : "cannot be reached"}.`,
    remedy: status && status < 500 ? TELL_OPERATOR : ASK_AGAIN,
  };
}

const UNAVAILABLE = { message: "The gateway's worker cannot run this agent.", remedy: TELL_OPERATOR };

const WORDING: Partial<Record<FailureCode, Omit<Problem, "code">>> = {
  cancelled: { message: "The run was cancelled.", remedy: "Ask again." },
  deadline: { message: "The deadline stopped the run.", remedy: "Ask for less, or allow it more time." },
  cut_off: { message: "The model stopped before the end of its answer.", remedy: "Ask for less." },
  empty_answer: { message: "The agent gave no answer.", remedy: ASK_AGAIN },
  denied: { message: "The agent tried to use a tool, and a gateway's agents have none.", remedy: "Ask for text only." },
  quota: NO_QUOTA,
  keeper_died: { message: "A process of the gateway's died before the run ended.", remedy: ASK_AGAIN },
  usage: { message: "The agent cannot take this message.", remedy: "Shorten it." },
  not_installed: UNAVAILABLE,
  too_old: UNAVAILABLE,
  unsupported: UNAVAILABLE,
  host_sandbox: UNAVAILABLE,
};

/** The engine's problem, in words that hold nothing of this machine. */
export function publicProblem({ code }: Problem): Problem {
  const wording = WORDING[code];
  return wording ? { code, ...wording } : { code: "agent_error", message: "The agent failed.", remedy: ASK_AGAIN };
}
