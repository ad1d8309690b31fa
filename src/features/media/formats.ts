import type { Formats } from "./files.ts";

const IMAGES = ["png", "jpg", "webp"];
const AUDIO = ["wav", "mp3", "m4a", "aac", "flac", "ogg", "opus"];
const VIDEO = ["mp4", "mov", "webm"];
const GEMINI_AUDIO_AND_VIDEO = [...AUDIO, "aif", ...VIDEO, "mpg", "avi", "3gp"];

/** What each job takes, by who does it. */
export const FORMATS = {
  image: {
    agy: { who: "agy works from", extensions: IMAGES, megabytes: 20 },
    gemini: { who: "Gemini works from", extensions: [...IMAGES, "heic"], megabytes: 20 },
  },
  analysis: {
    agy: { who: "agy analyses", extensions: [...IMAGES, "gif", "pdf", ...AUDIO, ...VIDEO], megabytes: 100 },
    gemini: {
      who: "Gemini analyses",
      extensions: [...IMAGES, "heic", "pdf", ...GEMINI_AUDIO_AND_VIDEO],
      megabytes: 2000,
      smaller: { pdf: 50 },
    },
  },
  transcription: {
    gemini: { who: "Gemini transcribes", extensions: GEMINI_AUDIO_AND_VIDEO, megabytes: 2000 },
    openai: { who: "An OpenAI-compatible server is sent", extensions: [...AUDIO, "mp4", "webm"], megabytes: 200 },
  },
} satisfies Record<string, Record<string, Formats>>;
