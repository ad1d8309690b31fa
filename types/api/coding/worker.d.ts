import { type CodingResult } from "../../core/coding.js";
import type { RunEvent } from "../../core/event.js";
import type { Seal } from "../../core/request.js";
/** What a worker's machine offers to every coding run. */
export interface CodingMachine {
    /** Folders that a run can read besides the system's programs. Each one's `bin` goes on its PATH. */
    toolchains?: string[] | undefined;
    /** The variables of this process that a run gets. */
    allowEnv?: string[] | undefined;
}
/** Somebody else's run, for this machine to do. */
export interface CodingJob extends Seal, CodingMachine {
    /** claude, codex, opencode or pi. */
    agent: string;
    model: string;
    /** All that it may reach besides its provider. */
    allowHosts: string[];
    prompt: string;
    /** As its client sent it. It is checked here. */
    request: unknown;
    /** Git bundles that together have its trees. */
    bundles: AsyncIterable<Uint8Array>;
    /** In bytes. */
    largestChange: number;
    deadline: Date;
    /** Cancels it. */
    signal?: AbortSignal | undefined;
    onEvent?(event: RunEvent): void;
}
/**
 * Does a coding run in a sandbox that shows it only the system's programs, and ends with this process. It resolves
 * once nothing of the run is left on this machine. The result holds nothing of the machine, so a fault of that throws.
 */
export declare function runCoding(job: CodingJob): Promise<CodingResult>;
/** Why this machine cannot do coding runs; null if it can. */
export declare function checkCoding(machine?: CodingMachine): Promise<string | null>;
