import { homedir } from "node:os";
import { capture } from "../../system/child.ts";
import { findProgram } from "../../system/paths.ts";

/** What speech models are trained on. */
export const RATE = 16_000;

/** One way to get the default microphone as bare 16-bit mono samples on stdout. */
export interface Recorder {
  name: string;
  program: string;
  /** Undefined if it finds no device. */
  args(signal: AbortSignal): Promise<string[] | undefined>;
}

// The buffers are small because a recorder is stopped by a kill, which loses what it still holds.
const SOX = ["-q", "--buffer", "1024"];
const SOX_OUTPUT = ["-t", "raw", "-r", `${RATE}`, "-c", "1", "-b", "16", "-e", "signed-integer", "-L", "-"];
const FFMPEG = ["-nostdin", "-loglevel", "error", "-probesize", "32", "-analyzeduration", "0"];
const FFMPEG_OUTPUT = ["-ac", "1", "-ar", `${RATE}`, "-flush_packets", "1", "-f", "s16le", "-"];

/** The installed ones, in order of preference. */
export function findRecorders(env: NodeJS.ProcessEnv, system = process.platform): Recorder[] {
  const [sox, ffmpeg] = ["sox", "ffmpeg"].map((name) => findProgram([name], env));
  const device = system === "win32" ? ["-t", "waveaudio", "default"] : ["-d"];
  return [
    ...(sox ? [{ name: "sox", program: sox, args: async () => [...SOX, ...device, ...SOX_OUTPUT] }] : []),
    ...(ffmpeg ? withFfmpeg(ffmpeg, env, system) : []),
  ];
}

function withFfmpeg(program: string, env: NodeJS.ProcessEnv, system: NodeJS.Platform): Recorder[] {
  const from = (format: string, options: string[], find: (signal: AbortSignal) => Promise<string | undefined>) => ({
    name: `ffmpeg (${format})`,
    program,
    async args(signal: AbortSignal) {
      const device = await find(signal);
      return device ? [...FFMPEG, "-f", format, ...options, "-i", device, ...FFMPEG_OUTPUT] : undefined;
    },
  });
  if (system === "darwin") return [from("avfoundation", [], async () => ":default")];
  if (system === "win32")
    return [from("dshow", ["-audio_buffer_size", "50"], (signal) => firstMicrophone(program, env, signal))];
  return [from("pulse", ["-fragment_size", "4096"], async () => "default"), from("alsa", [], async () => "default")];
}

/** DirectShow has no default device. */
async function firstMicrophone(
  ffmpeg: string,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<string | undefined> {
  const args = ["-hide_banner", "-list_devices", "true", "-f", "dshow", "-i", "dummy"];
  const { stderr } = await capture(ffmpeg, args, { cwd: homedir(), env, timeoutMs: 10_000, signal });
  // Older versions list the kinds under headings.
  const [, name] = /"(.+)" \(audio\)/.exec(stderr) ?? /DirectShow audio devices.*\r?\n.*?"(.+)"/.exec(stderr) ?? [];
  return name && `audio=${name}`;
}
