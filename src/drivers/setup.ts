import type { Fields } from "../core/json.ts";
import type { Permissions } from "../core/permissions.ts";

export type Env = Readonly<Record<string, string | undefined>>;

export interface Guarantee {
  /** One or two sentences, limits included. */
  summary: string;
  /** Whether the agent's own permission system holds it. */
  enforced: boolean;
  /** Whether commands run inside the agent's own sandbox instead of being refused. */
  confinesCommands?: boolean;
}

/** How far an agent holds these permissions, or, as `refused`, why nothing can hold them. */
export type Guarantor = (permissions: Permissions, help: string) => Guarantee | { refused: string; remedy: string };

/** What one process is started with. An agent stays warm only while this stays the same. */
export interface Settings extends Permissions {
  cwd: string;
  model: string | null;
  effort: string | null;
  addDirs: string[];
  schema: Fields | null;
  agentSandbox: boolean;
  /** Whether commands that only look may run, so that even a readonly agent needs its shell, and must ask to use it. */
  looks: boolean;
  /** Whether it is in a sandbox of errand's inside which no other can start. */
  cannotNest: boolean;
  help: string;
  userSettings: Fields;
}

export interface Setup extends Settings {
  /** The conversation to resume. */
  conversation: string | null;
  /** Null for an agent that should stay warm. */
  timeLeftMs: number | null;
  /** The time to the run's deadline, for an agent that cannot do without a limit of its own. */
  deadlineInMs: number;
  /** A private folder that the agent can read and write. */
  scratch: string;
  /** A random value that nothing else knows. */
  nonce: string;
}

export interface Launch {
  args: string[];
  env?: Record<string, string>;
  /** Files to write before the start, by path. */
  files?: Record<string, string>;
  /** The arguments and settings that give the posture, for the receipt. */
  flags: string[];
  /** The agent's own time limit. An agent that has one is not kept warm. */
  agentTimeout?: string;
  /** Where the agent was told to write its own log. */
  logFile?: string;
  warnings?: string[];
}
