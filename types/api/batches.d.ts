import type { BatchHandle, BatchReceipt } from "../core/batch.js";
import { type Where } from "./options.js";
/** A batch by its id, a unique start of that, or its branch in the repository of `cwd`. */
export declare function openBatch(reference: string, where?: Where): BatchHandle;
/** The batches that changed last, of every repository. `limit` defaults to 25. */
export declare function listBatches(options?: {
    limit?: number;
}): Promise<BatchReceipt[]>;
