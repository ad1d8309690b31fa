import { setTimeout as sleep } from "node:timers/promises";
import type { Root, Tree } from "./platform.ts";
import { type Process, processTable, startTimeOf } from "./process-table.ts";

/**
 * An agent and all that it started. Signalling its process group is not enough: every agent runs
 * commands in new sessions. So a member is whatever carries the marker, was seen as a member before,
 * shares a session with a member, or descends from one. In the foreground, sessions do not count:
 * the agent's is that of the user's shell.
 */
export class PosixTree implements Tree {
  readonly #marker: string;
  readonly #root: Root | undefined;
  readonly #foreground: boolean;
  #known: Set<string>;
  #helpers: Set<string>;
  readonly #before: number;

  constructor(marker: string, root: Root | undefined, foreground: boolean) {
    this.#foreground = foreground;
    this.#marker = marker;
    this.#root = root;
    this.#known = new Set(root ? [identity(root)] : []);
    this.#helpers = new Set(this.#known);
    // Nothing older than its root is of a tree that began after this process did.
    const own = process.platform === "linux" ? Number(startTimeOf(process.pid)) : 0;
    this.#before = Number(root?.started) >= own ? Number(root?.started) : 0;
  }

  observe(): void {
    this.#members();
  }

  adoptAll(): void {
    this.#helpers = new Set(this.#members().map(identity));
  }

  async hasLeftovers(isolated: boolean, settlingMs: number): Promise<boolean> {
    const isLeftover = (member: Process): boolean =>
      !this.#helpers.has(identity(member)) && !(isolated && member.session === this.#root?.pid);
    return this.#members().some(isLeftover) && !(await this.#emptied(settlingMs, isLeftover));
  }

  async end(graceMs: number): Promise<void> {
    const members = this.#members();
    if (members.length === 0) return;
    for (const { pid } of members) if (!this.#root?.wraps || pid !== this.#root.pid) signal(pid, "SIGTERM");
    if (await this.#emptied(graceMs)) return;
    // Frozen first, until no new one appears: a process that is still forking would outrun the kills.
    const frozen = new Set<number>();
    for (let before = -1; before !== frozen.size; ) {
      before = frozen.size;
      for (const { pid } of this.#members()) {
        signal(pid, "SIGSTOP");
        frozen.add(pid);
      }
    }
    for (const pid of frozen) signal(pid, "SIGKILL");
    await this.#emptied(2000);
  }

  async #emptied(withinMs: number, counts: (member: Process) => boolean = () => true): Promise<boolean> {
    const limit = Date.now() + withinMs;
    for (let pause = 4; Date.now() < limit; pause = Math.min(pause * 2, 100)) {
      await sleep(pause);
      if (!this.#members().some(counts)) return true;
    }
    return false;
  }

  #members(): Process[] {
    const table = processTable(this.#before).filter(({ pid }) => pid !== process.pid);
    const members = new Set(table.filter((each) => this.#known.has(identity(each)) || each.carries(this.#marker)));
    // A set's iterator also visits what is added on the way.
    for (const member of members) {
      // A session that a stranger leads is not the tree's own, whoever else is in it.
      const leader = table.find(({ pid }) => pid === member.session);
      const ownsSession = !this.#foreground && member.session > 0 && (!leader || members.has(leader));
      for (const other of table) {
        if (other.parent === member.pid || (ownsSession && other.session === member.session)) members.add(other);
      }
    }
    this.#known = new Set([...members].map(identity));
    return [...members];
  }
}

function identity({ pid, started }: Root): string {
  return `${pid}@${started}`;
}

export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has ended already, or became another user's through sudo.
  }
}
