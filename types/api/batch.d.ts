import type { BatchHandle, BatchReceipt, BatchRequest } from "../core/batch.js";
/**
 * Starts a batch, or resumes the one on its branch, and resolves once that no longer needs this process. If that one is
 * at work, this is its handle. It throws a `Failure` for whatever would make every task fail.
 */
export declare function startBatch(request: BatchRequest): Promise<BatchHandle>;
/** Carries out a batch, and resolves to its receipt whatever became of the tasks. It throws only as `startBatch` does. */
export declare function batch(request: BatchRequest): Promise<BatchReceipt>;
