import type { Receipt } from "../core/receipt.js";
import { type RunRequest } from "../core/request.js";
import { type Where } from "./options.js";
export interface ReviewOptions extends Pick<RunRequest, "agent" | "model" | "effort" | "timeoutMs">, Where {
    /** How many times the findings go to the author, whose work is then reviewed again. */
    fix?: number;
}
/**
 * Has another agent review a run's change, or the commits `A..B`, and resolves to the last review's receipt, whose
 * `review` is the verdict. If the author cannot finish a fix, it resolves to the receipt of that.
 */
export declare function review(reference: string, options?: ReviewOptions): Promise<Receipt>;
