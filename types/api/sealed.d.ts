import { type Problem } from "../core/failure.js";
export interface SealingReport {
    /** Why this machine has no sandbox for sealed runs; null if it has one. */
    noSandbox: string | null;
    /** Each agent that errand can seal. `problem` is why it would be `not_run` here. */
    agents: {
        id: string;
        version: string | null;
        problem: Problem | null;
    }[];
}
/** What can be sealed on this machine. What it learns is remembered, so the first run is as quick as the rest. */
export declare function checkSealing(): Promise<SealingReport>;
/** Deletes all that errand has stored of a sealed run that is over. */
export declare function deleteSealedRun(id: string): Promise<void>;
