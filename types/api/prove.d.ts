import type { Proof, ProofRun } from "../core/proof.js";
import { type ProofOptions } from "../core/request.js";
import { type Where } from "./options.js";
export interface ProveOptions extends Omit<ProofOptions, "test">, Where {
    /** Default: the test of the run's session, else that of the trusted project file. */
    test?: string;
    /** Default: 30 minutes. */
    timeoutMs?: number;
    signal?: AbortSignal;
    /** Hears of each run of the tests as it starts. */
    onRun?(name: ProofRun["name"]): void;
}
/**
 * Proves a run's work, the commits `A..B` or, with no reference, the working tree against HEAD. It needs no agent.
 * It resolves to the proof whatever the verdict, and throws if there can be none.
 */
export declare function prove(reference?: string, options?: ProveOptions): Promise<Proof>;
