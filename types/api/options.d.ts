/** Where an operation looks for `last`, or for a session's name. */
export interface Where {
    /** A folder of the repository. Default: the current folder. */
    cwd?: string;
}
