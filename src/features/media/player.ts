import { dirname } from "node:path";
import { Failure } from "../../core/failure.ts";
import { oneLine } from "../../core/printable.ts";
import { capture } from "../../system/child.ts";
import { findProgram } from "../../system/paths.ts";

const LONGEST_MS = 3_600_000;
const FILE = "ERRAND_SOUND";

/** In order of preference, each with what goes before the file. */
const PLAYERS: Record<string, string[]> = {
  afplay: [],
  paplay: [],
  "pw-play": [],
  aplay: ["-q"],
  play: ["-q"],
  ffplay: ["-nodisp", "-autoexit", "-loglevel", "error"],
  // The file comes by a variable, since PowerShell would read an argument as code.
  powershell: ["-NoProfile", "-Command", `(New-Object Media.SoundPlayer $env:${FILE}).PlaySync()`],
};

export function hasPlayer(): boolean {
  return findProgram(Object.keys(PLAYERS), process.env) !== undefined;
}

/** Plays a WAV file to its end. A player may be installed without its sound server, so each is tried. */
export async function play(path: string, signal?: AbortSignal): Promise<void> {
  let complaint = "no player is installed";
  for (const [name, args] of Object.entries(PLAYERS)) {
    const program = findProgram([name], process.env);
    if (!program) continue;
    const { code, stderr } = await capture(program, name === "powershell" ? args : [...args, path], {
      cwd: dirname(path),
      env: { ...process.env, [FILE]: path },
      timeoutMs: LONGEST_MS,
      signal,
    });
    if (code === 0 || signal?.aborted) return;
    complaint = `${name} said: ${oneLine(stderr, 200)}`;
  }
  throw new Failure("unsupported", `${path} could not be played: ${complaint}`, {
    remedy: "Install sox or ffmpeg and check the sound output, or open that file yourself.",
  });
}
