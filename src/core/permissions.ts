/** What an agent may do, from least to most. */
export const POSTURES = ["readonly", "supervised", "edit", "autonomous"] as const;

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
  /** Whether the OS confines the run. A `preferred` sandbox is used where there is one. */
  sandbox: "none" | "preferred" | "required";
}

const PRESETS: Record<Posture, Omit<Permissions, "allowCommands">> = {
  readonly: { edits: "none", commands: "none", sandbox: "preferred" },
  supervised: { edits: "ask", commands: "ask", sandbox: "none" },
  edit: { edits: "workspace", commands: "listed", sandbox: "none" },
  autonomous: { edits: "anywhere", commands: "any", sandbox: "none" },
};

/** The permissions of a posture, with the options that adjust it. */
export function permissionsOf(
  posture: Posture,
  options: { allowCommands?: readonly string[]; sandbox?: boolean; ownRules?: boolean } = {},
): Permissions {
  const preset = PRESETS[posture];
  const commands = preset.commands === "listed" && options.ownRules ? "own" : preset.commands;
  return {
    edits: preset.edits,
    commands,
    allowCommands: commands === "listed" ? [...new Set(options.allowCommands)] : [],
    sandbox: options.sandbox ? "required" : preset.sandbox,
  };
}

export type Excess = { of: "edits" | "commands" } | { of: "allowCommands"; command: string };

/** The first way in which `wanted` goes beyond `granted`, if any. Whoever limits a caller asks this. */
export function excessOf(wanted: Permissions, granted: Permissions): Excess | undefined {
  if (EDITS.indexOf(wanted.edits) > EDITS.indexOf(granted.edits)) return { of: "edits" };
  if (COMMANDS.indexOf(wanted.commands) > COMMANDS.indexOf(granted.commands)) return { of: "commands" };
  if (granted.commands === "any") return undefined;
  const isGranted = (start: string): boolean => granted.allowCommands.some((own) => `${start} `.startsWith(`${own} `));
  const command = wanted.allowCommands.find((start) => !isGranted(start));
  return command === undefined ? undefined : { of: "allowCommands", command };
}
