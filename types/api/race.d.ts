import type { Receipt } from "../core/receipt.js";
import { type RaceRequest } from "../features/race/race.js";
/**
 * Gives one task to several agents, and resolves to their receipts, best first. Nothing is applied.
 * With `first`, the first run to pass cancels the rest.
 */
export declare function race(request: RaceRequest & {
    first?: boolean;
}): Promise<Receipt[]>;
