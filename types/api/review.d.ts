import type { Receipt } from "../core/receipt.js";
import { type RunRequest } from "../core/request.js";
import { type Where } from "./options.js";
export type ReviewOptions = Pick<RunRequest, "agent" | "model" | "effort" | "timeoutMs"> & Where;
/** Has another agent review a run's change, and resolves to the review's receipt, whose `review` is the verdict. */
export declare function review(reference: string, options?: ReviewOptions): Promise<Receipt>;
