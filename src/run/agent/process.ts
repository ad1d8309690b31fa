import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { messageOf } from "../../core/failure.ts";
import type { Exit } from "../../core/receipt.ts";
import type { Dialogue, Driver, Launch, Setup, Signal } from "../../drivers/driver.ts";
import { DRIVERS } from "../../drivers/index.ts";
import { layout } from "../../store/layout.ts";
import { exitOf } from "../../system/child.ts";
import { replace } from "../../system/files.ts";
import { JsonLines } from "../../system/json-lines.ts";
import { platform } from "../../system/platform/index.ts";
import type { Tree } from "../../system/platform/platform.ts";
import { within } from "../../system/timing.ts";
import { markerOf } from "../keeper/protocol.ts";
import type { Plan } from "../preflight.ts";
import { stageRun } from "./launch.ts";

const LONGEST_STDERR_LINE = 16_384;

/** Whoever is having a turn with the agent. Between turns, what it prints is dropped. */
export interface Listener {
  raw(stream: "stdout" | "stderr", piece: string): void;
  signal(signal: Signal): void;
}

/** One running agent: its process tree, and the dialogue with it. */
export class AgentProcess {
  readonly launch: Launch;
  readonly command: string[];
  readonly sandbox: string[] | undefined;
  readonly dialogue: Dialogue;
  readonly lines: JsonLines;
  readonly tree: Tree;
  /** Never rejects: a program that cannot start reports that as a trouble. */
  readonly exited: Promise<Exit | null>;
  /** Undefined while it lives. */
  exit: Exit | null | undefined;
  listener: Listener | undefined;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #graceMs: number;

  constructor(keeper: string, plan: Plan, setup: Setup, listener: Listener) {
    const driver: Driver = DRIVERS[plan.driver];
    const { session } = plan.record.draft;
    this.listener = listener;
    const { launch, wrapper, env, cwd, seen } = stageRun(plan, setup, keeper);
    this.launch = launch;
    this.command = [plan.sealed?.program ?? plan.program.path, ...plan.program.args, ...launch.args];
    this.#graceMs = plan.graceMs;

    const [program = "", ...args] = [...wrapper.argv, ...this.command];
    this.sandbox = wrapper.argv.length > 0 ? wrapper.argv : undefined;
    this.#child = platform.spawn(program, args, { cwd, env });
    const root =
      this.#child.pid === undefined ? undefined : { ...platform.identify(this.#child.pid), wraps: wrapper.wraps };
    replace(layout.keeper(session, keeper, "agent.json"), JSON.stringify({ version: 1, root }));
    this.tree = platform.tree(markerOf(keeper), root);

    const emit = (signal: Signal): void => this.listener?.signal(signal);
    this.lines = new JsonLines(
      layout.keeper(session, keeper, "spool"),
      (record) => this.dialogue.receive(record),
      () => emit({ type: "warning", message: "A line of the agent's output was too long to read, and was skipped." }),
    );
    const finishReading = this.#read();
    this.exited = exitOf(this.#child)
      .catch((error) => {
        const message = `${plan.program.path} cannot be started in ${setup.cwd}: ${messageOf(error)}`;
        emit({ type: "trouble", code: "not_installed", message, remedy: driver.install, fatal: true });
        return null;
      })
      .then((exit) => {
        finishReading();
        this.exit = exit;
        return exit;
      });
    this.dialogue = driver.open(seen, {
      write: (message) => this.#child.stdin.write(`${JSON.stringify(message)}\n`),
      emit,
    });
  }

  /**
   * Closes the agent's input, gives it `patienceMs` to leave, then ends its whole tree.
   * Returns its exit if that was its own doing.
   */
  async end(patienceMs: number, graceMs: number): Promise<Exit | null> {
    // While the agent still lives, its children can be found through it.
    this.tree.observe();
    if (patienceMs > 0 || !this.tree.needsRoot) this.#child.stdin.end();
    const own = await within(Math.min(patienceMs, this.#graceMs), this.exited);
    await this.tree.end(Math.min(graceMs, this.#graceMs));
    await within(1000, this.exited);
    this.#child.stdout.destroy();
    this.#child.stderr.destroy();
    return own ?? null;
  }

  /** Starts reading the agent's output, and returns what takes in a last line that has no newline. */
  #read(): () => void {
    let partial = "";
    const overhear = (lines: string[]): void => {
      // Whole lines, so that a sign-in address is masked even if it arrives in two pieces.
      this.listener?.raw("stderr", `${lines.join("\n")}\n`);
      for (const line of lines) this.dialogue.overhear?.(line.trim());
    };
    this.#child.stdout.setEncoding("utf8").on("data", (piece: string) => {
      this.listener?.raw("stdout", piece);
      this.lines.push(piece);
    });
    this.#child.stderr.setEncoding("utf8").on("data", (piece: string) => {
      const lines = (partial + piece).split("\n");
      partial = (lines.at(-1)?.length ?? 0) > LONGEST_STDERR_LINE ? "" : (lines.pop() ?? "");
      if (lines.length > 0) overhear(lines);
    });
    return () => {
      this.lines.endLine();
      if (partial) overhear([partial]);
    };
  }
}
