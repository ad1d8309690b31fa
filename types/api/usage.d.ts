import { type TotalUsage } from "../core/usage.js";
import { type Quota } from "../store/quotas.js";
import { type Listing } from "./options.js";
export interface UsageOptions extends Pick<Listing, "onDamage"> {
    /** Default: 30 days ago. */
    since?: Date;
    /** Default: `agent`. Days are those of this machine's time zone. */
    by?: UsageReport["by"];
}
export interface UsageReport {
    since: string;
    by: "agent" | "model" | "repo" | "day";
    /** The largest first; days in their order. */
    rows: (TotalUsage & {
        name: string;
    })[];
    total: TotalUsage;
    /** Only of the agents that report it. */
    quota: Quota[];
}
/** Sums the tokens and the known cost of the runs that are still stored, and says what is left of each agent's quota. */
export declare function usage(options?: UsageOptions): Promise<UsageReport>;
