/** The closed set of causes. Programs branch on these, so none is ever renamed. */
export type FailureCode = "usage" | "bad_config" | "not_found" | "no_terminal" | "not_installed" | "too_old" | "unsupported" | "nesting" | "forbidden" | "unreachable" | "host_sandbox" | "setup_failed" | "conflict" | "unapplied" | "damaged" | "disk_full" | "git_failed" | "system_error" | "unauthenticated" | "quota" | "region" | "agent_error" | "crashed" | "conversation_lost" | "denied" | "empty_answer" | "cut_off" | "schema_mismatch" | "posture_broken" | "no_artifact" | "no_speech" | "check_failed" | "changes_requested" | "deadline" | "cancelled" | "budget" | "output_limit" | "keeper_died" | "internal";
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
export declare class Failure extends Error {
    readonly name = "Failure";
    readonly code: FailureCode;
    readonly remedy: string;
    readonly files: string[] | undefined;
    readonly resetsAt: string | null | undefined;
    constructor(code: FailureCode, message: string, options: ErrorOptions & Pick<Problem, "remedy" | "files" | "resetsAt">);
    /** The Failure that another process described. */
    static from({ code, message, remedy, files, resetsAt }: Problem): Failure;
}
/** Describes anything that was thrown. */
export declare function problemOf(error: unknown): Problem;
export declare function messageOf(error: unknown): string;
