import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { messageOf } from "../../core/failure.ts";
import type { Exit } from "../../core/receipt.ts";
import type { Dialogue, Signal } from "../../drivers/dialogue.ts";
import type { Driver } from "../../drivers/driver.ts";
import { DRIVERS } from "../../drivers/index.ts";
import type { Env, Launch, Setup } from "../../drivers/setup.ts";
import { layout } from "../../store/layout.ts";
import { exitOf } from "../../system/child.ts";
import { replace } from "../../system/files.ts";
import { JsonLines } from "../../system/json-lines.ts";
import { markerOf, platform } from "../../system/platform/index.ts";
import type { Tree } from "../../system/platform/platform.ts";
import { within } from "../../system/timing.ts";
import type { Job } from "../job.ts";
import { stageRun } from "./launch.ts";
import { awaitRenewal } from "./renewal.ts";

const LONGEST_STDERR_LINE = 16_384;

/** Whoever is having a turn with the agent. Between turns, what it prints is dropped. */
export interface Listener {
  raw(stream: "stdout" | "stderr", piece: string): void;
  signal(signal: Signal): void;
  refused(host: string): void;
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
  readonly #driver: Driver;
  readonly #env: Env;

  constructor(job: Job, setup: Setup, listener: Listener) {
    const { spec, keeper } = job;
    const driver: Driver = DRIVERS[spec.agent.driver];
    const session = spec.session.id;
    this.listener = listener;
    const { launch, wrapper, env, cwd, seen } = stageRun(job, setup);
    this.launch = launch;
    this.command = [spec.sealed?.program ?? spec.program.path, ...spec.agent.args, ...launch.args];
    this.#graceMs = job.graceMs;
    this.#driver = driver;
    this.#env = env;

    const [program = "", ...args] = [...wrapper.argv, ...this.command];
    this.sandbox = wrapper.argv.length > 0 ? wrapper.argv : undefined;
    this.#child = platform.spawn(program, args, { cwd, env, hasChannel: Boolean(wrapper.connect) });
    wrapper.connect?.(this.#child, (host) => this.listener?.refused(host));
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
        const message = `${spec.program.path} cannot be started in ${setup.cwd}: ${messageOf(error)}`;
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
   * Closes the agent's input, gives it `waitMs` to leave, then ends its whole tree. A login's renewal gets longer.
   * Returns its exit if that was its own doing.
   */
  async end(waitMs: number, graceMs: number): Promise<Exit | null> {
    // While the agent still lives, its children can be found through it.
    this.tree.observe();
    if (this.exit === undefined) await awaitRenewal(this.#driver, this.#env, this.#graceMs);
    const closes = waitMs > 0 || !this.tree.needsRoot;
    if (closes) this.#child.stdin.end();
    const patienceMs = closes && this.#driver.login?.savesOnClose ? this.#graceMs : Math.min(waitMs, this.#graceMs);
    const own = await within(patienceMs, this.exited);
    await this.tree.end(Math.min(graceMs, this.#graceMs));
    await within(1000, this.exited);
    this.#child.stdout.destroy();
    this.#child.stderr.destroy();
    return own ?? null;
  }

  /** Starts reading the agent's output, and returns what takes in a last line that has no newline. */
  #read(): () => void {
    let partial = "";
    const passOn = (lines: string[]): void => {
      // Whole lines, so that a sign-in address is masked even if it arrives in two pieces.
      this.listener?.raw("stderr", `${lines.join("\n")}\n`);
      for (const line of lines) this.dialogue.readStderr?.(line.trim());
    };
    this.#child.stdout.setEncoding("utf8").on("data", (piece: string) => {
      this.listener?.raw("stdout", piece);
      this.lines.push(piece);
    });
    this.#child.stderr.setEncoding("utf8").on("data", (piece: string) => {
      const lines = (partial + piece).split("\n");
      partial = (lines.at(-1)?.length ?? 0) > LONGEST_STDERR_LINE ? "" : (lines.pop() ?? "");
      if (lines.length > 0) passOn(lines);
    });
    return () => {
      this.lines.endLine();
      if (partial) passOn([partial]);
    };
  }
}
