import type { Agent } from "../config/agents.ts";
import type { Config } from "../config/config.ts";
import { milliseconds } from "../core/duration.ts";
import type { Fields } from "../core/json.ts";
import type { Permissions } from "../core/permissions.ts";
import type { Receipt } from "../core/receipt.ts";
import type { Env, Settings } from "../drivers/setup.ts";
import type { HeldGuarantee } from "../sandbox/guarantee.ts";
import type { SandboxPolicy } from "../sandbox/rules.ts";
import type { SessionDefaults } from "../store/session-defaults.ts";
import type { Session } from "../store/sessions.ts";
import type { Attachments } from "./attachments.ts";
import type { Judging } from "./criteria.ts";
import type { Parent } from "./nesting.ts";
import type { Program } from "./probe.ts";
import { lineFor } from "./project-commands.ts";
import type { FullRequest } from "./request.ts";
import type { Sealed } from "./sealed.ts";

/** The fields of a request that become part of its session, its agent or its deadline. */
type Absorbed = keyof SessionDefaults | "unlistedAgent" | "cwd" | "conversation" | "worktree" | "timeoutMs";
type Replaced = "agent" | "session" | "deadline" | "attachments" | "test";

/** A request that has been filled in from its session, the config and the defaults. Other fields pass through. */
export interface FilledRequest extends Omit<FullRequest, Absorbed | Replaced> {
  id: string;
  startedAt: string;
  config: Config;
  agent: Agent;
  /** As it will be stored, with this run's choices as its defaults. */
  session: Session;
  isNewSession: boolean;
  workspace: Receipt["workspace"];
  permissions: Permissions;
  /** Commands, with config's names looked up. */
  checks: string[];
  /** The command that makes its worktree ready, and each copy for its proof. */
  setup: string | undefined;
  test: Judging | undefined;
  attachments: Attachments;
  env: Record<string, string>;
  /** Secrets to mask besides those in `env`. */
  keys: Env;
  deadline: number;
  /** The run whose agent asked for this one. */
  parent: Parent | undefined;
  warnings: string[];
}

/** Everything that a keeper needs for one run. It holds the caller's environment, so it is never written to disk. */
export interface RunSpec extends Readonly<FilledRequest> {
  readonly program: Program;
  /** The model and effort, as the agent's program takes them. */
  readonly choice: Pick<Settings, "model" | "effort">;
  readonly userSettings: Fields;
  readonly guarantee: HeldGuarantee;
  /** Null if the OS confines nothing. */
  readonly sandboxPolicy: SandboxPolicy | null;
  /** Whether commands that only look run unasked, and the run's checks too. */
  readonly looks: boolean;
  /** What its test runs in, which is nothing of the agent's. */
  readonly testSandbox?: { policy: SandboxPolicy | null; env: Record<string, string> } | undefined;
  readonly sealed?: Sealed;
  /** Set if it may not change the settings of a host or of git. These are the places that their names do not give away. */
  readonly guarded?: string[];
  /** Set if a calling model without autonomy asked for it. */
  readonly isGranted?: boolean;
}

/** What a run's driver is told of it. */
export function settingsOf(spec: RunSpec): Settings {
  const { permissions, choice, workspace, session, schema, program, userSettings, looks, sandboxPolicy } = spec;
  const { addDirs, agentSandbox } = session.habits;
  return {
    ...permissions,
    // In a chat errand answers no question, so where the OS holds the posture the agent must ask none.
    ...(spec.chat && permissions.confined && { edits: "anywhere" }),
    ...choice,
    cwd: workspace.path,
    addDirs,
    agentSandbox,
    looks,
    cannotNest: sandboxPolicy?.nests === false,
    schema: schema ?? null,
    help: program.help,
    userSettings,
  };
}

/** The commands that judge a run, as its agent may run them itself. */
export function judgingLines({ checks, test, session }: Pick<FilledRequest, "checks" | "test" | "session">): string[] {
  return test ? [...checks, lineFor(test, session)] : checks;
}

/** Whether errand can send its agent anything but the one prompt. */
export function canBeTold({ chat, sealed, session }: RunSpec): boolean {
  return !chat && !sealed && !session.single && !session.coding;
}

/** How long a run's agent may wait for a follow-up. Zero if it should end with the run. */
export function keepWarmMsOf({ session, staysWarm, parent, config }: RunSpec): number {
  return (session.name !== null || staysWarm) && !parent ? milliseconds(config.keepWarm) : 0;
}
