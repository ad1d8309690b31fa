import { coversHost } from "./hosts.ts";

/** What an agent may do, from least to most. */
export const POSTURES = ["readonly", "supervised", "edit", "confined", "autonomous"] as const;

export type Posture = (typeof POSTURES)[number];

// Each from least to most.
const EDITS = ["none", "ask", "workspace", "anywhere"] as const;
const COMMANDS = ["none", "ask", "listed", "own", "any"] as const;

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

const PRESETS: Record<Posture, Omit<Permissions, Allowed>> = {
  readonly: { edits: "none", commands: "none", sandbox: "preferred", confined: false },
  supervised: { edits: "ask", commands: "ask", sandbox: "none", confined: false },
  edit: { edits: "workspace", commands: "listed", sandbox: "none", confined: false },
  confined: { edits: "workspace", commands: "any", sandbox: "required", confined: true },
  autonomous: { edits: "anywhere", commands: "any", sandbox: "none", confined: false },
};

/** The permissions of a posture, with the options that adjust it. */
export function permissionsOf(
  posture: Posture,
  options: Partial<Record<Allowed, readonly string[]>> & { sandbox?: boolean; ownRules?: boolean } = {},
): Permissions {
  const preset = PRESETS[posture];
  const commands = preset.commands === "listed" && options.ownRules ? "own" : preset.commands;
  return {
    ...preset,
    commands,
    allowCommands: commands === "listed" ? [...new Set(options.allowCommands)] : [],
    sandbox: options.sandbox ? "required" : preset.sandbox,
    allowHosts: preset.confined ? [...new Set(options.allowHosts)] : [],
    allowEnv: preset.confined ? [...new Set(options.allowEnv)] : [],
  };
}

export type Excess = { of: "edits" | "commands" } | { of: Allowed; item: string };

/** The first way in which `wanted` goes beyond `granted`, if any. Whoever limits a caller asks this. */
export function excessOf(wanted: Permissions, granted: Permissions): Excess | undefined {
  if (EDITS.indexOf(wanted.edits) > EDITS.indexOf(granted.edits)) return { of: "edits" };
  if (COMMANDS.indexOf(wanted.commands) > COMMANDS.indexOf(granted.commands)) return { of: "commands" };
  const beyond = (of: Allowed, covers: (own: string, item: string) => boolean): Excess | undefined => {
    const item = wanted[of].find((each) => !granted[of].some((own) => covers(own, each)));
    return item === undefined ? undefined : { of, item };
  };
  if (granted.confined) return beyond("allowHosts", coversHost) ?? beyond("allowEnv", (own, name) => own === name);
  return granted.commands === "any"
    ? undefined
    : beyond("allowCommands", (own, start) => `${start} `.startsWith(`${own} `));
}
