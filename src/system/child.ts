import type { ChildProcessWithoutNullStreams } from "node:child_process";
import type { Exit } from "../core/receipt.ts";
import { platform } from "./platform/index.ts";
import type { Place } from "./platform/platform.ts";

const DRAIN_MS = 150;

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
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding(encoding).on("data", (piece: string) => {
      output[stream] += piece;
      if (output[stream].length > 2 ** 26 || options.until?.(output)) kill();
    });
  }
  child.stdin[options.keepStdinOpen ? "write" : "end"](input, encoding);
  const timer = setTimeout(() => {
    output.timedOut = true;
    kill();
  }, options.timeoutMs);
  options.signal?.addEventListener("abort", kill);
  if (options.signal?.aborted) kill();
  try {
    const ended = await exit;
    return { ...output, ...ended };
  } finally {
    clearTimeout(timer);
    options.signal?.removeEventListener("abort", kill);
    // Whatever still holds its pipes was left behind by it.
    if (child.stdout.readable || child.stderr.readable) kill();
    child.stdout.destroy();
    child.stderr.destroy();
  }
}
