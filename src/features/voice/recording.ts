import { homedir } from "node:os";
import { Failure, messageOf } from "../../core/failure.ts";
import { oneLine } from "../../core/printable.ts";
import { capture } from "../../system/child.ts";
import type { Pcm } from "../media/wav.ts";
import { findRecorders, RATE, type Recorder } from "./recorders.ts";

const BYTES_A_SECOND = RATE * 2;
/** Less than this is not sound: without a default device, sox prints its usage on stdout. */
const FEWEST_BYTES = 8000;
/** A recorder that sends nothing for this long has no working device. */
const STALL_MS = 10_000;
/** The last syllable is still on its way when the key is pressed. */
const TAIL_MS = 300;
const LONGEST_SECONDS = 1800;

export interface Take {
  maxSeconds: number;
  /** Ends the recording and keeps it. */
  finish: AbortSignal;
  /** Ends it at once, and makes `record` throw. */
  signal: AbortSignal;
  /** Called when the first sound arrives, and for each second of it. */
  onSecond(seconds: number, limit: number): void;
}

export interface Recording extends Pcm {
  /** Why it ended before it was asked to, as a sentence. */
  cutShort: string | undefined;
}

/** Records the default microphone with the first recorder that can open it. */
export async function record(take: Take): Promise<Recording> {
  const recorders = findRecorders(process.env);
  if (recorders.length === 0) {
    throw new Failure("not_installed", "No recorder is installed.", {
      remedy: "Install sox or ffmpeg, and put it on your PATH.",
    });
  }
  const complaints: string[] = [];
  for (const recorder of recorders) {
    const { samples, ending } = await listen(recorder, take).catch((error) => ({
      samples: Buffer.alloc(0),
      ending: `${recorder.name}: ${messageOf(error)}`,
    }));
    take.signal.throwIfAborted();
    if (samples.length >= FEWEST_BYTES || !ending)
      return { samples, rate: RATE, channels: 1, cutShort: ending && `The recording stopped early (${ending}).` };
    complaints.push(ending);
  }
  throw new Failure("not_found", `No microphone could be opened (${complaints.join("; ")}).`, {
    remedy: "Connect one, make it the system's default input, and allow this terminal to use it.",
  });
}

/** If this process is killed, the recorder ends at its next write to the pipe. */
async function listen(recorder: Recorder, take: Take): Promise<{ samples: Buffer; ending: string | undefined }> {
  const { finish, signal } = take;
  const args = await recorder.args(signal);
  if (!args) throw new Error("it lists no device");
  const limit = Math.min(take.maxSeconds, LONGEST_SECONDS);
  const most = limit * BYTES_A_SECOND;
  const stop = new AbortController();
  const stopNow = (): void => stop.abort();
  const stopSoon = (): void => void setTimeout(stopNow, TAIL_MS).unref();
  const stall = setTimeout(stopNow, STALL_MS);
  signal.addEventListener("abort", stopNow);
  finish.addEventListener("abort", stopSoon);
  if (finish.aborted || signal.aborted) stopNow();
  let received = 0;
  let shown = -1;
  try {
    const { stdout, stderr } = await capture(recorder.program, args, {
      cwd: homedir(),
      // PulseAudio would otherwise deliver two seconds at a time.
      env: { PULSE_LATENCY_MSEC: "50", ...process.env },
      encoding: "latin1",
      timeoutMs: limit * 1000 + 2 * STALL_MS,
      signal: stop.signal,
      until({ stdout: { length } }) {
        if (length === received || length < FEWEST_BYTES || signal.aborted) return false;
        received = length;
        stall.refresh();
        const seconds = Math.floor(Math.min(length, most) / BYTES_A_SECOND);
        if (seconds > shown) take.onSecond(seconds, limit);
        shown = seconds;
        return length >= most;
      },
    });
    const samples = Buffer.from(stdout.slice(0, Math.min(most, stdout.length - (stdout.length % 2))), "latin1");
    if (finish.aborted && stop.signal.aborted) return { samples, ending: undefined };
    if (samples.length === most) return { samples, ending: `sttMaxDuration allows ${limit} seconds` };
    const lastLine = Buffer.from(stderr, "latin1").toString().trim().split("\n").at(-1);
    // sox skips a `-d` that it has no device for, and then misses its input.
    const said = lastLine?.replace(/.*missing filename$/, "it has no default device") || "it sent no more sound";
    return { samples, ending: `${recorder.name}: ${oneLine(said, 160)}` };
  } finally {
    clearTimeout(stall);
    signal.removeEventListener("abort", stopNow);
    finish.removeEventListener("abort", stopSoon);
  }
}
