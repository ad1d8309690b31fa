import type { Action, Happening } from "../core/event.ts";
import type { Fields } from "../core/json.ts";
import type { Posture } from "../core/permissions.ts";
import type { Seal } from "../core/request.ts";
import type { Trouble } from "../core/trouble.ts";
import type { Interactive } from "./interactive.ts";
import type { Transcripts } from "./transcript.ts";

/** One agent's dialect. A driver never spawns, reads a file, or looks at the clock or the environment. */
export interface Driver {
  id: string;
  name: string;
  description: string;
  /** The program's names, in order of preference. */
  binaries: readonly string[];
  /** Where its installer puts it, for when that is not on PATH. */
  installFolders?(env: Env): string[];
  /** Sentences that tell a user how to install or update it, and how to sign in. */
  install: string;
  signIn: string;
  /** The oldest release that speaks the protocol used here. */
  oldest?: string;
  /** Whether `launch` reads `Setup.help`. */
  readsHelp?: boolean;
  /** A JSON file under the user's home that `launch` reads as `Setup.userSettings`. Never a credential. */
  userSettings?: string;
  /** Files in a workspace that can start programs, and what becomes of them in a run that is not autonomous. */
  projectSettings?: { files: readonly string[]; fate: string };
  /** What it must be able to write in a sandbox to keep its conversations and its login. A folder ends in a slash. */
  state(home: string, env: Env): string[];
  /** Whether it runs every command in a new process session, which tells its own helpers from leftovers. */
  isolatesCommands?: boolean;
  /** What each posture holds with this agent, or, as `refused`, why nothing can hold it. */
  guarantee(posture: Posture, help: string): Guarantee | { refused: string; remedy: string };
  /** Media types that `Turn.media` may hold; or "by path" if the agent opens attachments itself. */
  media: RegExp | "by path";
  /** A longer message is written to a file, and the agent is told to read that. */
  longestMessage?: number;
  /** Whether, with a schema, only the `structured` of its `end` counts and never its text. */
  structuredOnly?: boolean;
  /** Whether it can touch nothing, so that its workspace needs no snapshot and no sandbox. */
  hasNoTools?: boolean;
  /** The folder in which it leaves the files that it generates, if that is known yet. */
  products?(place: { conversation: string | null; home: string; scratch: string }): string | undefined;
  /** Its own record of a conversation, for metrics. */
  transcripts?: Transcripts;
  /** How to start it. Throws an `unsupported` Failure for anything that it cannot honour. */
  launch(setup: Setup): Launch;
  /** Starts the protocol with a process that was launched with this setup. */
  open(setup: Setup, wire: Wire): Dialogue;
  /** Its own interface, for `chat`. Without one, a chat is `not_run`. */
  interactive?: Interactive;
  /** How it runs with nothing but a model. Without this, a sealed run is `not_run`. */
  sealing?: Sealing;
  models: ModelListing;
  /** Turns a model and effort into what `launch` needs, given the listed models. Throws as `launch` does. */
  resolveModel?(model: string, effort: string | null, models: readonly Model[]): string;
}

export interface Sealing {
  apis: readonly Seal["provider"]["api"][];
  /** Whether no prompt and no model can make it read a file, so that it may run where there is no sandbox. */
  readsNoFiles: boolean;
  /** Stands in for `Driver.launch`. Its `files` must lie in `home`, and only its `env` may hold the key. */
  launch(setup: SealedSetup): Launch;
}

export interface SealedSetup extends Seal {
  model: string;
  /** Its home and its current folder, as it sees them. */
  home: string;
  nonce: string;
}

export type Env = Readonly<Record<string, string | undefined>>;

export interface Guarantee {
  /** One or two sentences, limits included. */
  summary: string;
  /** Whether the agent's own permission system holds it. */
  enforced: boolean;
  /** Whether commands run inside the agent's own sandbox instead of being refused. */
  confinesCommands?: boolean;
}

/** What one process is started with. An agent stays warm only while this stays the same. */
export interface Settings {
  cwd: string;
  posture: Posture;
  allowCommands: string[];
  model: string | null;
  effort: string | null;
  addDirs: string[];
  schema: Fields | null;
  agentSandbox: boolean;
  /** Under `edit`, commands are left to the user's own settings. Only agy is asked for this. */
  ownRules?: true;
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

export interface Turn {
  text: string;
  media: { path: string; mediaType: string; base64: string }[];
  /** See `Commission.order`. */
  order?: Fields;
}

/** A dialogue's only ways to act. */
export interface Wire {
  /** Sends one JSON line to the agent. */
  write(message: object): void;
  emit(signal: Signal): void;
}

export type Signal =
  | Extract<Happening, { type: "agent" | "text" | "tool" | "denied" | "usage" | "warning" }>
  /** The text that follows is a new message. */
  | { type: "message" }
  /** The agent waits until `reply` is called. `reason` is for the model. */
  | { type: "request"; action: Action; preview?: string | undefined; reply(allowed: boolean, reason: string): void }
  /** The agent will try again by itself. */
  | ({ type: "retry" } & Trouble)
  /** The turn has failed. With `fatal`, the agent will not end it, so it must be stopped. */
  | ({ type: "trouble"; fatal?: boolean } & Trouble)
  /** The agent's own end of turn. `answer` replaces the streamed text where the agent states one. */
  | { type: "end"; answer?: string | undefined; structured?: unknown };

/** The protocol with one running process. */
export interface Dialogue {
  /** Begins a turn, after the handshake if that is still under way. */
  send(turn: Turn): void;
  /** One JSON line from the agent. It may be anything, and must never throw. */
  receive(record: Fields): void;
  /** One line of the agent's stderr. */
  overhear?(line: string): void;
  /** The end of the agent's own log, when the run has failed for no clear reason. */
  consult?(log: string): void;
  /** Asks the agent to end its turn and keep its history. */
  interrupt?(): void;
}

export interface Model {
  /** What `--model` takes. */
  id: string;
  name: string;
  /** What `--effort` takes with it, where the agent says. */
  efforts?: string[];
}

export interface ModelListing {
  args: readonly string[];
  /** JSON lines to send. Stdin then stays open until `isComplete`. */
  input?(cwd: string): object[];
  isComplete?(stdout: string): boolean;
  parse(stdout: string): Model[];
}
