import { homedir } from "node:os";
import { DRIVERS } from "../../drivers/index.ts";
import type { ChatLaunch } from "../../drivers/interactive.ts";
import { readPieces } from "../../system/files.ts";
import { findFiles } from "../../system/find-files.ts";
import { Tail } from "../../system/growing-file.ts";
import type { RunSpec } from "../spec.ts";

/** Follows which conversation a chat is in, from what its own process writes down. */
export class Trace {
  readonly #spec: RunSpec;
  readonly #tail: Tail;
  readonly #pattern: RegExp;
  /** The most recently used is last. */
  readonly #named = new Set<string>();
  readonly #resumable = new Set<string>();

  constructor(spec: RunSpec, { trace, chosen }: ChatLaunch, resumed: string | null) {
    this.#spec = spec;
    this.#tail = new Tail(trace.file);
    this.#pattern = trace.pattern;
    if (resumed) this.#resumable.add(resumed);
    const first = resumed ?? chosen;
    if (first) this.#named.add(first);
  }

  /** The last conversation that was used and can be resumed. */
  conversation(): string | undefined {
    for (const line of this.#tail.lines()) {
      const id = this.#pattern.exec(line)?.[1];
      if (id === undefined) continue;
      this.#named.delete(id);
      this.#named.add(id);
    }
    const found = [...this.#named].findLast((id) => this.#resumable.has(id) || this.#isSaved(id));
    if (found) this.#resumable.add(found);
    return found;
  }

  #isSaved(id: string): boolean {
    const { agent, env } = this.#spec;
    const { interactive, transcripts } = DRIVERS[agent.driver];
    const isResumable = interactive?.isResumable;
    const source = transcripts?.source(id, env.HOME ?? homedir(), env);
    if (!isResumable || !source || "args" in source) return true;
    return findFiles(source).some((file) => isResumable([...readPieces(file, 0, 4096)].join("")));
  }
}
