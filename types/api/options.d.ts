import type { Failure } from "../core/failure.js";
/** Where an operation looks for `last`, or for a session's name. */
export interface Where {
    /** A folder of the repository. Default: the current folder. */
    cwd?: string;
}
export interface Listing extends Where {
    /** Only those in the repository or folder of `cwd`. */
    here?: boolean;
    /** Hears of each damaged record, which the list leaves out. */
    onDamage?(failure: Failure): void;
}
