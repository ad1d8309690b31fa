/** Every outcome, with the exit code that the command line gives it. */
export declare const EXIT_CODES: {
    readonly completed: 0;
    readonly failed: 1;
    readonly lost: 1;
    readonly quota: 3;
    readonly unauthenticated: 4;
    readonly blocked: 5;
    readonly check_failed: 6;
    readonly running: 75;
    readonly waiting: 75;
    readonly timed_out: 124;
    readonly not_run: 127;
    readonly cancelled: 130;
};
export type Outcome = keyof typeof EXIT_CODES;
export declare function isOver(outcome: Outcome): boolean;
