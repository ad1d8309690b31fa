/** What an agent may do, from least to most. */
export declare const POSTURES: readonly ["readonly", "supervised", "edit", "autonomous"];
export type Posture = (typeof POSTURES)[number];
export declare function exceeds(posture: Posture, limit: Posture): boolean;
