import { Failure } from "../../../core/failure.ts";
import { NO_SPEECH, transcription } from "../briefs.ts";
import type { MediaFile } from "../files.ts";
import type { Endpoint, Watcher } from "./endpoint.ts";
import { askGemini, speakWithGemini } from "./gemini.ts";
import { speakWithOpenAi, transcribeWithOpenAi } from "./openai.ts";

const VOICES = { gemini: "Kore", openai: "alloy" };

/** The words in a recording. One with none is a `no_speech` Failure. */
export async function transcribe(
  endpoint: Endpoint,
  file: MediaFile,
  language: string | undefined,
  watcher: Watcher,
): Promise<string> {
  const heard =
    endpoint.backend === "gemini"
      ? (await askGemini(endpoint, { ...watcher, prompt: transcription(language), files: [file] })).text
      : await transcribeWithOpenAi(endpoint, file, language, watcher);
  const words = heard.replaceAll(NO_SPEECH, "").trim();
  if (/[\p{L}\p{N}]/u.test(words)) return words;
  throw new Failure("no_speech", "No speech was heard in the recording.", {
    remedy: "Play it, to check that the microphone picked the voice up.",
  });
}

/** The sound of some words, as a file's bytes. */
export function synthesize(
  endpoint: Endpoint,
  words: string,
  voice: string | undefined,
  watcher: Watcher,
): Promise<Buffer> {
  return endpoint.backend === "gemini"
    ? speakWithGemini(endpoint, { ...watcher, prompt: words }, voice ?? VOICES.gemini)
    : speakWithOpenAi(endpoint, words, voice ?? VOICES.openai, watcher);
}
