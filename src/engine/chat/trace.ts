import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { ChatLaunch } from "../../drivers/interactive.ts";
import { listFolder, readPieces } from "../../system/files.ts";
import { Tail } from "../../system/journal.ts";
import type { ChatPlan } from "./plan.ts";

/** Follows which conversation a chat is in, from what its own process writes down. */
export class Trace {
  readonly #plan: ChatPlan;
  readonly #tail: Tail;
  readonly #pattern: RegExp;
  /** The most recently used is last. */
  readonly #named = new Set<string>();
  readonly #resumable = new Set<string>();

  constructor(plan: ChatPlan, { trace, chosen }: ChatLaunch, resumed: string | null) {
    this.#plan = plan;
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
    const { interactive, env } = this.#plan;
    if (!interactive.transcript) return true;
    const [folder, ...names] = interactive.transcript.path(id, env, env.HOME ?? homedir());
    const file = find(folder, names);
    return file !== undefined && !interactive.transcript.isSubagent?.([...readPieces(file, 0, 4096)].join(""));
  }
}

function find(path: string, [name, ...rest]: string[]): string | undefined {
  if (name === undefined) return existsSync(path) ? path : undefined;
  const entries = name.startsWith("*") ? listFolder(path).filter((entry) => entry.endsWith(name.slice(1))) : [name];
  // Backwards, because folders named by date then start at the newest.
  for (const entry of entries.reverse()) {
    const found = find(join(path, entry), rest);
    if (found) return found;
  }
  return undefined;
}
