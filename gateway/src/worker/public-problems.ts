import type { FailureCode, Problem } from "errand";
import type { Agent } from "../store/agents.ts";
import type { Job } from "./job.ts";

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

const IN_TERMINAL = "`errand show` has the details, on the machine that started the run.";

/** A coding run's own words for these quote its user's code, which operators do not see. */
const ABOUT_WORK: Partial<Record<FailureCode, string>> = {
  check_failed: "The work did not pass its checks or its proof.",
  setup_failed: "The project's set-up failed.",
  schema_mismatch: "The answer did not fit its schema.",
  denied: "The agent was refused something that it needed.",
  posture_broken: "The agent did something that its posture forbids.",
  output_limit: "The run made more than the gateway carries.",
  git_failed: "git could not read the upload, or record the work.",
  budget: "The run reached its user's own limit of tokens.",
  not_installed: "A program that the run needs is not on the worker.",
  usage: "The worker could not take the request.",
};

export function isAboutWork({ code }: Problem): boolean {
  return code in ABOUT_WORK;
}

/** The engine's problem, in words that hold nothing of this machine, and none of the user's code. */
export function publicProblem({ code }: Problem, { coding }: Pick<Job, "coding">): Problem {
  const message = coding && ABOUT_WORK[code];
  const wording = message ? { message, remedy: IN_TERMINAL } : WORDING[code];
  return wording ? { code, ...wording } : { code: "agent_error", message: "The agent failed.", remedy: ASK_AGAIN };
}
