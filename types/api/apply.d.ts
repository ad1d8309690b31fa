import { type Transferred } from "./changes.js";
import { type Where } from "./options.js";
export interface ApplyOptions extends Where {
    /** Applies it even if its proof has not passed. */
    force?: boolean;
    /** First proves the user's tree, or the branch, with the work merged in, by this command. */
    test?: string;
    /** For that proof, and for the run of `resolve`. Default: 30 minutes. */
    timeoutMs?: number;
    /** Commits the work to this branch instead, which starts from HEAD if it is new. No file of the user's changes. */
    branch?: string;
    /** If the work conflicts, or fails its test once merged, its author first puts that right. */
    resolve?: boolean;
    /** Writes a conflict into the files, for the user to settle. */
    markers?: boolean;
}
/** Merges a run's work into the user's tree as it is now. On a conflict, or if its proof has not passed, it throws, and nothing is changed. */
export declare function apply(reference: string, options?: ApplyOptions): Promise<Transferred>;
