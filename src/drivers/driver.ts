import type { QuotaWindow } from "../core/quota.ts";
import type { Seal } from "../core/request.ts";
import type { Dialogue, Wire } from "./dialogue.ts";
import type { Interactive } from "./interactive.ts";
import type { Provider, ProviderClues } from "./providers.ts";
import type { Env, Guarantor, Launch, Setup } from "./setup.ts";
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
  /**
   * What it must be able to write in a sandbox to keep its conversations. A folder ends in a slash.
   * Of a file, a sandbox may give it only a copy.
   */
  state(home: string, env: Env): string[];
  /** The parts of `state` that a confined run may not change, because a later run that is not confined would obey them. */
  settings?(home: string, env: Env): string[];
  /** Only what exists can be protected. Missing folders among those are made, and so are these files, with this content. */
  blankSettings?(home: string, env: Env): Record<string, string>;
  /** Folders in `state` with scripts that its other sessions run. A confined run gets empty ones of its own. */
  sharedScripts?(home: string, env: Env): string[];
  /** Without this, a confined run has only the hosts and the secret variables that the user allows. */
  provider?(clues: ProviderClues): Provider;
  login?: Login;
  /** Whether it starts a sandbox of its own for commands. */
  hasSandbox?: boolean;
  /** Whether it runs every command in a new process session, which tells its own helpers from leftovers. */
  isolatesCommands?: boolean;
  /** Whether, in a restricted posture, it asks errand before every edit and command. */
  asksBeforeActing?: boolean;
  /** Whether it never asks errand, which therefore cannot let one command through and refuse another. */
  cannotAsk?: boolean;
  guarantee: Guarantor;
  /** Media types that `Turn.media` may hold; or "by path" if the agent opens attachments itself. */
  media: RegExp | "by path";
  /** A longer message is written to a file, and the agent is told to read that. */
  longestMessage?: number;
  /** Whether, with a schema, only the `structured` of its `end` counts and never its text. */
  structuredOnly?: boolean;
  /** Whether its provider holds an answer to a schema only if that forbids extra keys. */
  needsClosedSchema?: boolean;
  /** Whether it can touch nothing, so that it needs no briefing, no snapshot and no sandbox. */
  hasNoTools?: boolean;
  /** Whether it keeps no conversation, so that its session cannot be continued. */
  singleTurn?: boolean;
  /** The folder in which it leaves the files that it generates, if that is known yet. */
  artifactFolder?(place: { conversation: string | null; home: string; scratch: string }): string | undefined;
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
  /** Variables for a short command, such as its list of models or an export. `folder` is one that it may fill. */
  queryVariables?(folder: string): Record<string, string>;
  models: ModelListing;
  /** How to ask what is left of its quota at no cost, for an agent that does not say so during a turn. */
  quota?: Query & { parse(stdout: string): QuotaWindow[] };
  /** Turns a model and effort into what `launch` needs, given the listed models. Throws as `launch` does. */
  resolveModel?(model: string, effort: string | null, models: readonly Model[]): string;
}

/** A renewal spends the old token, so an agent that cannot save the new one is signed out everywhere. */
export interface Login {
  /** The file that holds it, within `Driver.state`. */
  file?(home: string, env: Env): string;
  /** Whether it saves over a link at `file`, and not through it. */
  replacesLink?: boolean;
  /** Folders outside `Driver.state` that may hold it instead. They need not exist. */
  stores?(home: string, env: Env): string[];
  /** What exists during a renewal, for an agent that would leave in the middle. `target` is `file` with links resolved. */
  lock?(file: string, target: string): string;
  /** Whether it finishes a renewal when its input closes, but not when it is signalled. */
  savesOnClose?: boolean;
  /** How to learn whether it is signed in, without calling a model. "models" if it lists none otherwise. */
  status?: "models" | (Query & { isSignedIn(stdout: string): boolean | undefined });
}

export interface Sealing {
  apis: readonly Seal["provider"]["api"][];
  /** Whether no prompt and no model can make it read a file, so that it may run where there is no sandbox. */
  readsNoFiles: boolean;
  /** Stands in for `Driver.launch`. Its `files` must lie in `home`, and only its `env` may hold the key. */
  launch(setup: SealedSetup): Launch;
  /** The settings with which an ordinary run, with all its tools, uses this provider from a new home. */
  connect(setup: Connection): { env: Record<string, string>; files: Record<string, string> };
}

export type Connection = Pick<SealedSetup, "provider" | "model" | "home">;

export interface SealedSetup extends Seal {
  model: string;
  /** Its home and its current folder, as it sees them. */
  home: string;
  nonce: string;
}

export interface Model {
  /** What `--model` takes. */
  id: string;
  name: string;
  /** What `--effort` takes with it, where the agent says. */
  efforts?: string[];
}

/** A question that an agent answers about itself. */
export interface Query {
  args: readonly string[];
  /** JSON lines to send. Stdin then stays open until `isComplete`. */
  input?(cwd: string): object[];
  isComplete?(stdout: string): boolean;
}

export interface ModelListing extends Query {
  parse(stdout: string): Model[];
}
