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
    /** After an apply that proved the merged tree: that proof. */
    proof?: Proof;
    /** After an apply with `markers`: the files that conflict. Absent if there are none. */
    conflicts?: string[];
    /** After an apply with `resolve`: the follow-up in which the author put it right, if one was needed. */
    resolvedBy?: string;
    /** After an apply to a `branch`: its new commit, or null if it had all of the work. `changes` are that commit's. */
    commit?: string | null;
    branch?: string;
}
/** The agent's change alone, as a patch that git applies. */
export declare function diff(reference: string, where?: Where): Promise<Diff>;
/** Takes the last apply, or a run in place, back out of the user's tree, in the same way. */
export declare function undo(reference: string, where?: Where): Promise<Transferred>;
