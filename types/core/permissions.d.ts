/** What an agent may do, from least to most. */
export declare const POSTURES: readonly ["readonly", "supervised", "edit", "confined", "autonomous"];
export type Posture = (typeof POSTURES)[number];
declare const EDITS: readonly ["none", "ask", "workspace", "anywhere"];
declare const COMMANDS: readonly ["none", "ask", "listed", "own", "any"];
/** What a run may do. A posture is only a name for one set of these, so nothing else looks at that name. */
export interface Permissions {
    edits: (typeof EDITS)[number];
    /** It covers every tool that is not an edit. `own` leaves commands to the user's settings for the agent. */
    commands: (typeof COMMANDS)[number];
    /** Under `listed`, a single command that starts with one of these may run. */
    allowCommands: string[];
    /** Whether the OS confines the run's writes. A `preferred` sandbox is used where there is one. */
    sandbox: "none" | "preferred" | "required";
    /** Whether the OS also keeps it from the user's secrets, their other programs and the network. */
    confined: boolean;
    /** What a confined run may reach besides its provider, and the secret variables that it keeps. */
    allowHosts: string[];
    allowEnv: string[];
}
type Allowed = "allowCommands" | "allowHosts" | "allowEnv";
/** The permissions of a posture, with the options that adjust it. */
export declare function permissionsOf(posture: Posture, options?: Partial<Record<Allowed, readonly string[]>> & {
    sandbox?: boolean;
    ownRules?: boolean;
}): Permissions;
export type Excess = {
    of: "edits" | "commands";
} | {
    of: Allowed;
    item: string;
};
/** The first way in which `wanted` goes beyond `granted`, if any. Whoever limits a caller asks this. */
export declare function excessOf(wanted: Permissions, granted: Permissions): Excess | undefined;
export {};
