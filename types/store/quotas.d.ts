import type { QuotaWindow } from "../core/quota.js";
/** What an agent last said is left of its quota. */
export interface Quota extends QuotaWindow {
    agent: string;
    reportedAt: string;
}
/** An agent may report only the window that has changed, so the others stay. */
export declare function noteQuota(agent: string, windows: readonly QuotaWindow[]): void;
/** Without the windows that have been reset since, of which nothing is known. */
export declare function knownQuota(agent: string): Quota[];
