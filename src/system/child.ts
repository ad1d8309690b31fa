import type { ChildProcess, ChildProcessWithoutNullStreams } from "node:child_process";
import type { Exit } from "../core/receipt.ts";
import { newId } from "./ids.ts";
import { markerOf, platform } from "./platform/index.ts";
import type { Place } from "./platform/platform.ts";
import { within } from "./timing.ts";

const DRAIN_MS = 150;
/** For each step of a dismissal. claude takes up to two seconds to leave. */
const GRACE_MS = 3000;

/**
 * Resolves when a child has exited and its output has been read; rejects if it could not start.
 * Not `close` alone: a grandchild that holds the pipes would put that off for as long as it lives.
 */
export function exitOf(child: ChildProcessWithoutNullStreams): Promise<Exit> {
  // A child that exits early breaks the pipe; its exit says more than that error.
  child.stdin.on("error", () => {});
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("exit", (code, signal) => {
      // One more pass of the event loop, in case the timer was late and the last output is still unread.
      const timer = setTimeout(() => setImmediate(resolve, { code, signal }), DRAIN_MS);
      child.on("close", () => {
        clearTimeout(timer);
        resolve({ code, signal });
      });
    });
  });
}

/** Ends a program that may have something to save: by closing its input, then by a signal, and only then by a kill. */
export async function dismiss(child: ChildProcess): Promise<void> {
  if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
  const tree = platform.tree(markerOf(newId()), platform.identify(child.pid));
  if (child.stdin?.writable) {
    // While it still lives, its children can be found through it.
    tree.observe();
    child.stdin.end();
    await within(GRACE_MS, new Promise((resolve) => child.once("exit", resolve)));
  }
  await tree.end(GRACE_MS);
}

export interface Captured extends Exit {
  stdout: string;
  stderr: string;
  timedOut: boolean;
}

export interface Capture extends Place {
  timeoutMs: number;
  input?: string | undefined;
  /** Ends the program as soon as its output is enough. */
  until?(output: Pick<Captured, "stdout" | "stderr">): boolean;
  /** How to end it early, if not by a kill. It must not reject. */
  end?(child: ChildProcess): Promise<void>;
  keepStdinOpen?: boolean;
  signal?: AbortSignal | undefined;
  /** latin1 keeps every byte, for file names that are not UTF-8. */
  encoding?: "utf8" | "latin1";
}

/** Runs a short-lived program and collects what it prints. */
export async function capture(program: string, args: readonly string[], options: Capture): Promise<Captured> {
  const { cwd, env, input = "", encoding = "utf8" } = options;
  const child = platform.spawn(program, args, { cwd, env });
  const exit = exitOf(child);
  const output = { stdout: "", stderr: "", timedOut: false };
  const kill = (): void => void (child.pid && platform.kill(child.pid));
  let ending: Promise<void> | undefined;
  const end = (): void => {
    if (options.end) ending ??= options.end(child);
    else kill();
  };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding(encoding).on("data", (piece: string) => {
      output[stream] += piece;
      if (output[stream].length > 2 ** 26) kill();
      else if (options.until?.(output)) end();
    });
  }
  child.stdin[options.keepStdinOpen ? "write" : "end"](input, encoding);
  const timer = setTimeout(() => {
    output.timedOut = true;
    end();
  }, options.timeoutMs);
  options.signal?.addEventListener("abort", end);
  if (options.signal?.aborted) end();
  try {
    const ended = await exit;
    return { ...output, ...ended };
  } finally {
    clearTimeout(timer);
    options.signal?.removeEventListener("abort", end);
    await ending;
    // Whatever still holds its pipes was left behind by it.
    if (child.stdout.readable || child.stderr.readable) kill();
    child.stdout.destroy();
    child.stderr.destroy();
  }
}
