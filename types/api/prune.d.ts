export interface Pruned {
    runs: string[];
    sessions: string[];
    /** Sessions that were old enough, but hold work that has not been applied, or may. */
    kept: string[];
    /** Each record that is damaged, and each thing that could not be deleted. Absent if there is none. */
    warnings?: string[];
}
export interface PruneOptions {
    /** Default: 30 days, or none with `applied`. */
    olderThanMs?: number;
    /** Only says what would go. */
    dryRun?: boolean;
    /** Also drops work that has not been applied. */
    force?: boolean;
    /** Deletes only the idle sessions whose worktrees hold nothing that has not been applied. */
    applied?: boolean;
}
/** Deletes the runs that ended over `olderThanMs` ago, and the idle sessions that then have none. */
export declare function prune(options?: PruneOptions): Promise<Pruned>;
