import type { ChildProcess, ChildProcessWithoutNullStreams } from "node:child_process";
import type { Readable } from "node:stream";

/** All that differs between systems in starting, reaching and ending processes. */
export interface Platform {
  /** Starts a program with pipes, as the root of a tree of its own. */
  spawn(program: string, args: readonly string[], place: Place): ChildProcessWithoutNullStreams;
  /**
   * Starts a program on this process's terminal, where it gets keys, signals and resizes as if the shell had
   * started it. It draws on stderr, so stdout stays free for a result.
   */
  foreground(program: string, args: readonly string[], place: Place): ChildProcess;
  /** Notes the terminal's modes, and returns what puts them back after a program that was killed. */
  saveTerminal(): () => void;
  /**
   * Starts a Node script outside this process's tree, so that a host that kills its shell's
   * descendants does not find it. If the script dies, it is run once more with `--died` added.
   * Returns the script's stdout and stderr.
   */
  detach(nodeArgs: readonly string[], place: Place): Readable[];
  /**
   * The tree of processes that carry `marker` in their environment, or descend from `root`.
   * `foreground` says that it shares its session with the user's shell, which is no part of it.
   */
  tree(marker: string, root: Root | undefined, foreground?: boolean): Tree;
  /** Identifies a process that has just been started, in a way that a reuse of its id cannot match. */
  identify(pid: number): Root;
  /** Kills a short-lived program from `spawn`, with its children. */
  kill(pid: number): void;
  /** Like `spawn`, with an open file as its stdout and no other streams. */
  spawnInto(fd: number, program: string, args: readonly string[], place: Place): ChildProcess;
  /** An address that only this user can reach, to listen on or connect to. */
  socketAddress(stateFolder: string, name: string): string;
  /** The argv that runs a command line of the user's own in the system's shell. */
  shell(command: string): string[];
  /** The absolute folders of PATH. A relative one would let a repository supply the agent. */
  searchFolders(env: NodeJS.ProcessEnv): string[];
  /** The files that would run for a program's path. */
  programFiles(path: string): string[];
  /** Makes `path` lead to `target`, replacing what it led to. */
  point(path: string, target: string): void;
}

export interface Place {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Gives it Node's channel for messages, as descriptor 3. */
  hasChannel?: boolean;
}

export interface Root {
  pid: number;
  started: string;
  /** It is a sandbox around the program, and would take that down at once if it were asked to end. */
  wraps?: boolean;
}

export interface Tree {
  /** Its members can be found only while the root lives, so a root that is being stopped must not leave first. */
  readonly needsRoot?: boolean;
  /** Notes the present members, so that one which later clears its environment and is orphaned is still known. */
  observe(): void;
  /** Accepts the present members as the agent's own helpers. */
  adoptAll(): void;
  /** Whether more than the agent and its helpers outlives `settlingMs`. With `isolated`, its session is all helpers. */
  hasLeftovers(isolated: boolean, settlingMs: number): Promise<boolean>;
  /** Asks every member to end, and kills those that are left after `graceMs`. */
  end(graceMs: number): Promise<void>;
}
