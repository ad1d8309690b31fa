import type { Proof } from "../core/proof.js";
import type { Change } from "../core/receipt.js";
import { type Where } from "./options.js";
export interface Diff {
    run: string;
    /** Whether the run worked in the user's own tree, so that its changes may include theirs. */
    inPlace: boolean;
    /** As text, for reading. */
    patch: string;
    /** The exact bytes, for git: a file need not be UTF-8. */
    patchBytes: Uint8Array;
    changes: Change[];
    /** Changed files that the patch cannot carry: in a submodule or an extra folder, or too large to record. */
    leftOut: string[];
}
export interface Transferred {
    run: string;
    /** What changed in the user's tree. */
    changes: Change[];
    /** After an apply: the files in the worktree's submodules, which it could not carry. Absent if there are none. */
    leftOut?: string[];
    /** What a person should know of it, such as that later runs' work came along. Absent if there is nothing. */
    warnings?: string[];
    /** After an apply with a `test`: the proof of the merged tree. */
    proof?: Proof;
}
export interface ApplyOptions extends Where {
    /** Applies it even if its proof has not passed. */
    force?: boolean;
    /** First proves the user's tree with the work merged in, by this command. */
    test?: string;
    /** For that proof. Default: 30 minutes. */
    timeoutMs?: number;
}
/** The agent's change alone, as a patch that git applies. */
export declare function diff(reference: string, where?: Where): Promise<Diff>;
/** Merges a run's work into the user's tree as it is now. On a conflict, or if its proof has not passed, it throws, and nothing is changed. */
export declare function apply(reference: string, options?: ApplyOptions): Promise<Transferred>;
/** Takes the last apply, or a run in place, back out of the user's tree, in the same way. */
export declare function undo(reference: string, where?: Where): Promise<Transferred>;
