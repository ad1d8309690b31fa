import { basename, join } from "node:path";
import { secretsIn } from "../../config/media.ts";
import { Failure, problemOf } from "../../core/failure.ts";
import { oneLine, printable } from "../../core/printable.ts";
import { layout } from "../../store/layout.ts";
import { listFolder, remove, replace, sizeOf } from "../../system/files.ts";
import { newId } from "../../system/ids.ts";
import { unlessAborted, withTimeLimit } from "../../system/timing.ts";
import { askGemini } from "../media/service/gemini.ts";
import { transcribe } from "../media/service/speech.ts";
import { type Config, geminiEndpoint, transcriptionEndpoint } from "../media/settings.ts";
import { wavOf } from "../media/wav.ts";
import { inSilence } from "./announce.ts";
import { type Dictated, type PlanPrompt, planPrompt } from "./plan-prompt.ts";
import { record, type Take } from "./recording.ts";
import { trimmed } from "./trim.ts";

const KEPT_MS = 7 * 86_400_000;
const LONGEST_CALL_MS = 300_000;

/** A model with no tools. */
export interface Planner {
  name: string;
  ask(prompt: PlanPrompt, signal: AbortSignal): Promise<string>;
}

/** What a person is asked to confirm. */
export interface Draft {
  typed: string;
  spoken: string;
  /** What would be sent: the plan or, without one, the typed and spoken words. */
  prompt: string;
  origin: { planner: string } | { problem: string } | { edited: true };
}

/** Records speech into a private file of `folder`'s, which stays until it has been transcribed. */
export async function recordSpeech(
  config: Config,
  folder: string,
  take: Omit<Take, "maxSeconds"> & { onCutShort(why: string): void },
): Promise<string> {
  // Nobody should talk for two minutes and then learn that there is no key.
  transcriptionEndpoint(config);
  const recording = await inSilence(() => record({ ...take, maxSeconds: config.sttMaxDuration }));
  if (recording.cutShort) take.onCutShort(recording.cutShort);
  const speech = trimmed(recording);
  if (!speech) {
    throw new Failure("no_speech", "The recording is silent.", {
      remedy: "Speak once the timer runs. Check that the microphone is not muted, and that this terminal may use it.",
    });
  }
  for (const old of keptRecordings(folder)) if (Date.now() - Number.parseInt(basename(old), 10) > KEPT_MS) remove(old);
  const path = join(layout.recordings(folder), `${Date.now()}-${newId()}.wav`);
  replace(path, wavOf(speech));
  return path;
}

/** The recordings made in `folder` that were never transcribed, oldest first. */
export function keptRecordings(folder: string): string[] {
  const kept = layout.recordings(folder);
  return listFolder(kept)
    .filter((name) => name.endsWith(".wav"))
    .sort()
    .map((name) => join(kept, name));
}

/** The words in a recording, which is deleted once they are known. */
export async function transcribeRecording(config: Config, path: string, signal: AbortSignal): Promise<string> {
  const file = { path, extension: "wav", mediaType: "audio/wav", size: sizeOf(path) };
  const words = await bounded(signal, (signal) =>
    transcribe(transcriptionEndpoint(config), file, undefined, { signal }),
  );
  remove(path);
  return secretsIn(config).hide(printable(words));
}

/** Gemini where there is a key for it, else the host's own model, which has seen the conversation already. */
export function plannerOf(config: Config, hosts: Planner): Planner {
  if (!config.geminiApiKey) return hosts;
  return {
    name: config.geminiModel,
    ask: async (prompt, signal) => (await askGemini(geminiEndpoint(config), { ...prompt, signal })).text,
  };
}

/** Has a plan written. If that fails, the draft holds the person's own words, and says why. */
export async function draftOf(
  config: Config,
  planner: Planner,
  dictated: Dictated,
  signal: AbortSignal,
): Promise<Draft> {
  const { typed, spoken } = dictated;
  const secrets = secretsIn(config);
  try {
    const answer = await bounded(signal, (signal) => planner.ask(planPrompt(secrets.hideIn(dictated)), signal));
    const prompt = secrets.hide(printable(answer)).trim();
    if (!prompt) throw new Error("Its answer was empty.");
    return { typed, spoken, prompt, origin: { planner: planner.name } };
  } catch (error) {
    signal.throwIfAborted();
    const problem = `${planner.name} wrote no plan. ${oneLine(secrets.hide(problemOf(error).message), 300)}`;
    return { typed, spoken, prompt: `${typed} ${spoken}`.trim(), origin: { problem } };
  }
}

function bounded<T>(signal: AbortSignal, call: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const late = (): Failure =>
    new Failure("deadline", "No answer came in five minutes.", { remedy: "Check the network." });
  return withTimeLimit(LONGEST_CALL_MS, signal, (stop) => unlessAborted(call(stop), stop), late);
}
