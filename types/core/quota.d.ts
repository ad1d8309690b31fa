/** One of the limits of an agent's subscription. */
export interface QuotaWindow {
    /** Such as `5h` or `7d`. */
    name: string;
    /** From 0 to 1. */
    left: number;
    resetsAt: string | null;
}
/** None if the agent has not said how much is left. `resetTime` is in epoch milliseconds. */
export declare function quotaWindow(name: string, left: number | undefined, resetTime?: number): QuotaWindow[];
