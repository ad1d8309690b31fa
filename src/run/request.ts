import type { Agent } from "../config/agents.ts";
import type { Config } from "../config/config.ts";
import type { Permissions } from "../core/permissions.ts";
import type { RunRequest } from "../core/request.ts";
import type { RunRecord } from "../store/runs.ts";
import type { Base } from "../workspace/update.ts";

/** A request, with the fields that only errand's own features and surfaces may set. */
export interface FullRequest extends RunRequest {
  /** The id that the run will have, for a caller that must note it first. */
  id?: string;
  /** What lists call it, if not the start of its prompt. */
  title?: string;
  /** What the user must hear of, such as a choice that was made for them. */
  warnings?: string[];
  /** An agent that users cannot ask for by name. */
  unlistedAgent?: Agent;
  /** The caller is likely to return, although it has not named the session. */
  staysWarm?: boolean;
  /** Commands are left to the user's own settings for the agent. Only agy is asked for this. */
  ownRules?: boolean;
  /** What the agent is told after its own instructions. */
  instructions?: string;
  /** Text from stdin, which goes along as an attachment. */
  piped?: string;
  /** Files for the agent to open. They may be large, so the keeper copies them, under these names. */
  files?: { path: string; name: string }[];
  /** A file that the run must make. Without a new one, it has failed. */
  output?: ExpectedFile;
  /** For a review: the run that it is of, and the tree that it saw. */
  reviews?: RunRecord["reviews"];
  /** The agent is first told of the workspace, memory, the web and `messages`: by default, the session's prompts. */
  context?: { messages?: string[] };
  /** What its worktree is made from or, in a follow-up, first brought up to. */
  base?: Base;
  /** A person talks to the agent in its own interface, so the prompt may be empty and there is no time limit. */
  chat?: true;
  /** Set inside a gateway's worker, where only the operator can allow a host. */
  onWorker?: true;
  /** The gateway and token that flags named. */
  gateway?: { base?: string; token?: string };
}

export interface ExpectedFile {
  kind: "image" | "audio";
  /** Where it goes. Null keeps it with the run. */
  folder: string | null;
  /** Its name; the right extension is added if this has none. */
  name: string;
}

/** Who asks for a run. */
export interface Caller {
  /** Gives up on a run that has not reached its keeper yet. */
  signal?: AbortSignal;
  /** What stands for the current folder. */
  folder?: string;
  /** Absent for a caller that may ask for anything. */
  grant?: Grant;
}

/** What a caller may ask for. Each method throws a `forbidden` Failure for what it may not. */
export interface Grant {
  /** Whether its runs may change anything, the settings of hosts and of git included. */
  readonly autonomous: boolean;
  /** The absolute form of a path that the caller named. */
  locate(path: string): string;
  /** Checks a run's permissions, once its session and `config` have filled them in. */
  admit(permissions: Permissions, config: Config): void;
}
