/** The closed set of causes. Programs branch on these, so none is ever renamed. */
export type FailureCode =
  // Nothing was started.
  | "usage"
  | "bad_config"
  | "not_found"
  | "no_terminal"
  | "not_installed"
  | "too_old"
  | "unsupported"
  | "nesting"
  | "forbidden"
  | "unreachable"
  | "host_sandbox"
  | "setup_failed"
  | "conflict"
  | "unapplied"
  // Something on this machine is in the way.
  | "damaged"
  | "disk_full"
  | "git_failed"
  | "system_error"
  // The agent or its provider stopped the work.
  | "unauthenticated"
  | "quota"
  | "region"
  | "agent_error"
  | "crashed"
  | "conversation_lost"
  | "denied"
  | "empty_answer"
  | "cut_off"
  | "schema_mismatch"
  | "posture_broken"
  | "no_artifact"
  | "no_speech"
  // The work was done, and found wanting.
  | "check_failed"
  | "changes_requested"
  // errand stopped the work, or lost it.
  | "deadline"
  | "cancelled"
  | "budget"
  | "output_limit"
  | "keeper_died"
  | "internal";

/** What went wrong, as plain data: the `error` of a receipt or of `--json`. */
export interface Problem {
  code: FailureCode;
  message: string;
  /** What the user can do about it. */
  remedy: string;
  /** For `quota`: when the provider says that it comes back, or null if it did not say. */
  resetsAt?: string | null;
  /** For a `conflict` between files: their paths. */
  files?: string[];
}

/** The one error that errand throws on purpose. Once a run exists, its failure is a receipt instead. */
export class Failure extends Error {
  override readonly name = "Failure";
  readonly code: FailureCode;
  readonly remedy: string;
  readonly files: string[] | undefined;
  readonly resetsAt: string | null | undefined;

  constructor(
    code: FailureCode,
    message: string,
    options: ErrorOptions & Pick<Problem, "remedy" | "files" | "resetsAt">,
  ) {
    super(message, options);
    this.code = code;
    this.remedy = options.remedy;
    this.files = options.files;
    this.resetsAt = options.resetsAt;
  }

  /** The Failure that another process described. */
  static from({ code, message, remedy, files, resetsAt }: Problem): Failure {
    return new Failure(code, message, { remedy, files, resetsAt });
  }
}

/** Describes anything that was thrown. */
export function problemOf(error: unknown): Problem {
  if (error instanceof Failure) {
    const { code, message, remedy, files, resetsAt } = error;
    return { code, message, remedy, ...(files && { files }), ...(resetsAt !== undefined && { resetsAt }) };
  }
  if (isDiskFull(error)) {
    return {
      code: "disk_full",
      message: `The disk is full: ${messageOf(error)}`,
      remedy: "Free some space, then try again. `errand prune` deletes old runs.",
    };
  }
  if (error instanceof Error && "syscall" in error) {
    const remedy = "Check the file or the limit that it names, then try again.";
    return { code: "system_error", message: `The system refused a step: ${error.message}`, remedy };
  }
  return {
    code: "internal",
    message: messageOf(error),
    remedy: "Run `errand doctor`. If it finds nothing, report this as a bug in errand.",
  };
}

/** @internal */
export function isDiskFull(error: unknown): boolean {
  return error instanceof Error && "code" in error && (error.code === "ENOSPC" || error.code === "EDQUOT");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
