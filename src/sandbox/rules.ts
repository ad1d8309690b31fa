import type { Network } from "./confined/proxy.ts";

/** What the OS lets a run write. Every path is real and absolute, and the deepest rule for a path wins. */
export interface SandboxPolicy {
  /** bubblewrap, or sandbox-exec. */
  program: string;
  /** Whether whatever has no rule is read-only. Such a run also gets a temporary folder of its own. */
  strict: boolean;
  writable: string[];
  readOnly: string[];
  hidden: string[];
  /**
   * Files in a folder that the run cannot write, which the agent saves through a lock and a draft beside them.
   * A mount would have it write over the user's file with no lock, so under bubblewrap it gets a copy.
   */
  replaced: string[];
  /** What must stay readable even if it lies in the temporary folder that a strict run does not see. */
  needed: string[];
  /** Root's capabilities, which could undo the mounts, but which a sandbox inside this one needs. */
  keepsCapabilities: boolean;
  /** False if the agent must not start a sandbox of its own inside this one. */
  nests: boolean;
  /** Whether package managers get caches of the run's own. */
  hasOwnCaches: boolean;
  confinement?: Confinement;
}

/** What a `confined` run has besides. */
export interface Confinement {
  network: Network;
  /** A Node that it can see. */
  node: string;
  /** Files that it sees without the secrets in them. */
  mixed: string[];
  /** Folders for which it gets empty ones that it can write. */
  fresh: string[];
}

export type Rule = [path: string, access: "writable" | "readOnly" | "hidden"];
