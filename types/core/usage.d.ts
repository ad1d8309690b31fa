import type { Usage } from "./event.js";
/** The usage of several runs. Each amount sums what was reported, and is null if no run reported it. */
export interface TotalUsage extends Usage {
    /** The runs whose agent was started. */
    runs: number;
    /** Those of them that the amounts leave out. */
    runsWithoutTokens: number;
    runsWithoutCost: number;
}
