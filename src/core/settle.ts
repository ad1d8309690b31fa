import { named, wayToAllow } from "./denials.ts";
import type { FailureCode, Problem } from "./failure.ts";
import type { Outcome } from "./outcome.ts";
import type { Permissions } from "./permissions.ts";
import { oneLine } from "./printable.ts";
import type { Progress } from "./progress.ts";
import type { Change, Exit } from "./receipt.ts";

/** Everything that is known when a run is over. The agent's claims are not part of it. */
export interface Evidence {
  permissions: Permissions;
  /** Whether its commands could not write, even if they ran. */
  confinesCommands: boolean;
  /** Why errand stopped the run, recorded before it did. */
  stop: Problem | undefined;
  /** The errors that the agent reported. */
  problems: readonly Problem[];
  /** The error that the agent was still retrying. */
  retrying: Problem | undefined;
  /** Whether the agent's own stream ended the turn. */
  ended: boolean;
  /** How the agent exited by itself. Null if it lives on, or if errand had to end it. */
  exit: Exit | null;
  /** The end of the agent's stderr. */
  stderr: string;
  progress: Pick<Progress, "spokeSinceDenial" | "lastDenial" | "deniedEdit" | "did">;
  answered: boolean;
  /** Undefined without a schema; else null if the answer passed, or why it did not. */
  mismatch: string | null | undefined;
  /** For a run that had to make a file: why it has not, or null if it has. */
  unmade?: Problem | null | undefined;
  changes: readonly Change[] | null;
  /** Whether something changed that `changes` does not list: an ignored file, or git's own settings. */
  changedUnlisted: boolean;
}

export interface Verdict {
  outcome: Outcome;
  error: Problem | null;
}

/** Picks a run's outcome. The first rule that applies wins. */
export function settle(evidence: Evidence): Verdict {
  const problem =
    stopped(evidence) ?? crashed(evidence) ?? overstepped(evidence) ?? blocked(evidence) ?? unanswered(evidence);
  return problem ? verdictOf(problem) : { outcome: "completed", error: null };
}

const OUTCOMES: Partial<Record<FailureCode, Outcome>> = {
  cancelled: "cancelled",
  deadline: "timed_out",
  quota: "quota",
  budget: "quota",
  unauthenticated: "unauthenticated",
  denied: "blocked",
  check_failed: "check_failed",
  changes_requested: "check_failed",
  keeper_died: "lost",
  not_installed: "not_run",
  too_old: "not_run",
  unsupported: "not_run",
  nesting: "not_run",
  forbidden: "not_run",
  unreachable: "not_run",
  host_sandbox: "not_run",
  setup_failed: "not_run",
};

export function verdictOf(error: Problem): Verdict {
  return { outcome: OUTCOMES[error.code] ?? "failed", error };
}

function stopped({ stop, problems, retrying, ended }: Evidence): Problem | undefined {
  if (stop && stop.code !== "deadline") return stop;
  // Quota and sign-in outrank a timeout, which they usually caused.
  const suspects = retrying && (stop || !ended) ? [...problems, retrying] : problems;
  const find = (code: FailureCode): Problem | undefined => suspects.find((problem) => problem.code === code);
  const cause = find("quota") ?? find("unauthenticated") ?? find("region");
  if (cause) return cause;
  if (stop && retrying)
    return { ...stop, message: `${stop.message} The agent was still retrying: ${retrying.message}` };
  return stop ?? problems.find((problem) => problem.code !== "agent_error") ?? problems[0];
}

function crashed({ ended, exit, stderr, progress }: Evidence): Problem | undefined {
  const clean = exit === null || exit.code === 0;
  // Some agents end their turn at a denial with no closing record.
  if (clean && (ended || !progress.spokeSinceDenial)) return undefined;
  const how = exit?.signal ? `was killed by ${exit.signal}` : `exited with code ${exit?.code ?? "unknown"}`;
  const said = stderr.trim() && ` Its last words: ${oneLine(stderr.slice(-600), 600)}`;
  return {
    code: clean ? "cut_off" : "crashed",
    message: `The agent ${how} ${ended ? "after" : "before"} the end of its turn.${said}`,
    remedy: "Read the agent's stderr beside the run's log. Any text and changes so far are kept.",
  };
}

function overstepped(evidence: Evidence): Problem | undefined {
  const { permissions, confinesCommands, progress, changes, changedUnlisted } = evidence;
  const action = progress.did.edit ?? (confinesCommands ? undefined : progress.did.command);
  if (permissions.edits !== "none" || !action || !(changes?.length || changedUnlisted)) return undefined;
  return {
    code: "posture_broken",
    message: `The run was readonly, yet the agent used ${named(action)} and the workspace changed.`,
    remedy: "Review the listed changes, and check the agent's own permission settings.",
  };
}

function blocked({ permissions, progress, mismatch, changes, changedUnlisted, unmade }: Evidence): Problem | undefined {
  if (unmade === null) return undefined;
  const silenced = progress.spokeSinceDenial || mismatch === null ? undefined : progress.lastDenial;
  const fruitless =
    permissions.edits !== "none" && changes?.length === 0 && !changedUnlisted ? progress.deniedEdit : undefined;
  const action = silenced ?? fruitless;
  if (!action) return undefined;
  return {
    code: "denied",
    message: `The work stopped because ${named(action)} was denied.`,
    remedy: wayToAllow(action, permissions),
  };
}

function unanswered({ mismatch, answered, changes, unmade }: Evidence): Problem | undefined {
  if (unmade !== undefined) return unmade ?? undefined;
  if (mismatch) {
    return {
      code: "schema_mismatch",
      message: `The answer does not fit the schema: ${mismatch}`,
      remedy: "Continue the session and ask for the JSON again, or loosen the schema.",
    };
  }
  if (answered || mismatch === null || changes?.length) return undefined;
  return {
    code: "empty_answer",
    message: "The agent ended its turn with no answer and no changes.",
    remedy: "Run it again, or read the run's log for what it did instead.",
  };
}
