import { printable } from "../core/printable.ts";
import type { Secrets } from "../core/secrets.ts";
import type { Wrapper } from "../sandbox/sandbox.ts";
import { exitOf } from "../system/child.ts";
import { GrowingFile, LARGEST_LOG } from "../system/growing-file.ts";
import { newId } from "../system/ids.ts";
import { passedThrough } from "../system/memory.ts";
import { markerOf, platform } from "../system/platform/index.ts";
import { aborted, withTimeLimit } from "../system/timing.ts";

/** How much of the end of a command's output is returned. */
const ENDING = 8000;
const TAIL = { lines: 20, characters: 2000 };
/** How long what a command leaves running has to end by itself. */
const LEFTOVERS_MS = 2000;

export interface ShellCommand {
  /** One line for the system's shell. */
  command: string;
  cwd: string;
  env: Record<string, string>;
  /** The file that gets its stdout and stderr, with `secrets` masked. */
  log: string;
  secrets: Secrets;
  /** Epoch milliseconds. */
  deadline: number;
  signal?: AbortSignal;
  sandbox?: Wrapper;
  /** Hears of each connection that the sandbox refuses. */
  onRefusal?(host: string): void;
  /** How long it has between the request to end and the kill. */
  graceMs: number;
}

export interface CommandResult {
  /** Null if it was stopped or killed. */
  exitCode: number | null;
  /** The end of its output. */
  ending: string;
}

/** Runs a command until it exits or is stopped, and then ends all that it started. */
export async function runCommand(given: ShellCommand): Promise<CommandResult> {
  const { command, cwd, env, secrets, deadline, signal, sandbox, graceMs } = given;
  const [program = "", ...args] = [...(sandbox?.argv ?? []), ...platform.shell(command)];
  const marker = markerOf(newId());
  const child = platform.spawn(program, args, {
    cwd,
    env: { ...env, ...sandbox?.env, [marker]: "1", PWD: cwd },
    hasChannel: Boolean(sandbox?.connect),
  });
  sandbox?.connect?.(child, (host) => given.onRefusal?.(host));
  const exited = exitOf(child);
  const root = child.pid === undefined ? undefined : { ...platform.identify(child.pid), wraps: sandbox?.wraps };
  const tree = platform.tree(marker, root);
  child.stdin.end();

  const log = new GrowingFile(given.log, LARGEST_LOG);
  let ending = "";
  const keep = (text: string): void => {
    log.write(text);
    log.flush();
    ending = (ending + text).slice(-ENDING);
    passedThrough(text.length);
  };
  const outputs = [child.stdout, child.stderr].map((stream) => ({ stream, masker: secrets.stream() }));
  for (const { stream, masker } of outputs)
    stream.setEncoding("utf8").on("data", (piece: string) => keep(masker.push(piece)));
  try {
    const exit = await withTimeLimit(deadline - Date.now(), signal, (stop) => Promise.race([exited, aborted(stop)]));
    await tree.end(exit ? Math.min(LEFTOVERS_MS, graceMs) : graceMs);
    return { exitCode: exit?.code ?? null, ending };
  } finally {
    for (const { stream, masker } of outputs) {
      stream.destroy();
      keep(masker.flush());
    }
    log.close();
  }
}

/** The last lines of a command's output. */
export function tailOf({ ending }: CommandResult): string {
  const lines = printable(ending).replaceAll("\r", "").trimEnd().split("\n");
  return lines.slice(-TAIL.lines).join("\n").slice(-TAIL.characters).toWellFormed();
}

export function howItEnded({ exitCode }: Pick<CommandResult, "exitCode">): string {
  return exitCode === null ? "was killed" : `exited with code ${exitCode}`;
}
