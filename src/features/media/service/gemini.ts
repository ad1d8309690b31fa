import { openAsBlob } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { GenerateContentConfig, GenerateContentResponse, GoogleGenAI, Part } from "@google/genai";
import { Failure } from "../../../core/failure.ts";
import { oneLine } from "../../../core/printable.ts";
import { proxiedFetch } from "../../../system/proxy.ts";
import { unlessAborted } from "../../../system/timing.ts";
import { readUserFile } from "../../../system/user-text.ts";
import type { MediaFile } from "../files.ts";
import { wavOf } from "../wav.ts";
import { type Gemini, refusalOf, unreachable, type Watcher } from "./endpoint.ts";

/** As base64, this stays under the smaller of the two limits that Google states for a request. */
const LARGEST_INLINE = 14 * 2 ** 20;
const HTTP = { retryOptions: { attempts: 4, initialDelay: 0.5 }, fetch: proxiedFetch as typeof fetch };

export interface Question extends Watcher {
  prompt: string;
  files?: readonly MediaFile[];
  /** What the model should be, apart from the prompt. */
  system?: string;
  /** Lets the model search the web. It has no other tool. */
  search?: boolean;
}

export interface Answer {
  text: string;
  sources: { title: string; url: string }[];
}

/** One answer in words. */
export async function askGemini(endpoint: Gemini, question: Question): Promise<Answer> {
  const tools = question.search ? [{ googleSearch: {} }] : undefined;
  const response = await generate(endpoint, question, { systemInstruction: question.system, tools });
  const text = wordsIn(response);
  if (!text) throw nothing(response, "answer");
  const finish: string = response.candidates?.[0]?.finishReason ?? "STOP";
  if (finish !== "STOP") {
    question.onPartial?.(text);
    throw new Failure("cut_off", `Gemini's answer was cut off: ${finish}.`, {
      remedy: "Ask for less at a time, split the file, or word the request differently.",
    });
  }
  const chunks = response.candidates?.[0]?.groundingMetadata?.groundingChunks ?? [];
  return {
    text,
    sources: chunks.flatMap(({ web }) => (web?.uri ? { title: web.title ?? web.uri, url: web.uri } : [])),
  };
}

/** The images that the model made, and any words that came with them. */
export async function drawWithGemini(
  endpoint: Gemini,
  question: Question,
  aspectRatio: string | undefined,
): Promise<{ images: Buffer[]; text: string }> {
  const config = { responseModalities: ["TEXT", "IMAGE"], imageConfig: aspectRatio ? { aspectRatio } : undefined };
  const response = await generate(endpoint, question, config);
  const images = partsOf(response).flatMap(({ inlineData }) =>
    inlineData?.data ? [Buffer.from(inlineData.data, "base64")] : [],
  );
  if (images.length === 0) throw nothing(response, "image");
  return { images, text: wordsIn(response) };
}

/** A WAV file. */
export async function speakWithGemini(endpoint: Gemini, question: Question, voiceName: string): Promise<Buffer> {
  const speechConfig = { voiceConfig: { prebuiltVoiceConfig: { voiceName } } };
  const response = await generate(endpoint, question, { responseModalities: ["AUDIO"], speechConfig });
  const parts = partsOf(response).flatMap(({ inlineData }) => inlineData ?? []);
  const samples = Buffer.concat(parts.map(({ data = "" }) => Buffer.from(data, "base64")));
  if (samples.length === 0) throw nothing(response, "speech");
  // Newer models send a whole file, and older ones bare samples.
  if (samples.toString("latin1", 0, 4) === "RIFF") return samples;
  return wavOf({ samples, channels: 1, rate: Number(/rate=(\d+)/.exec(parts[0]?.mimeType ?? "")?.[1] ?? 24_000) });
}

/** Throws unless the key works and the model exists. It spends no quota. */
export function tryGemini(endpoint: Gemini, { signal }: Watcher): Promise<unknown> {
  return calling(endpoint, signal, (client) =>
    client.models.get({
      model: endpoint.model,
      config: { abortSignal: signal, httpOptions: { retryOptions: { attempts: 1 } } },
    }),
  );
}

/** Not the Interactions API, which stores requests. An upload would be stored too, so it is deleted after its use. */
function generate(
  endpoint: Gemini,
  question: Question,
  config: GenerateContentConfig,
): Promise<GenerateContentResponse> {
  const { prompt, files = [], signal } = question;
  const isInline = files.reduce((total, { size }) => total + size, 0) <= LARGEST_INLINE;
  return calling(endpoint, signal, async (client) => {
    const uploads: string[] = [];
    try {
      const parts: Part[] = [];
      for (const file of files) parts.push(isInline ? inline(file) : await upload(client, file, uploads, question));
      question.onStep?.(`asking ${endpoint.model}`);
      const contents = [{ role: "user", parts: [...parts, { text: prompt }] }];
      const asked = client.models.generateContent({
        model: endpoint.model,
        contents,
        config: { ...config, abortSignal: signal },
      });
      const response = await unlessAborted(asked, signal);
      reportUsage(response, question);
      return response;
    } finally {
      // One that cannot be deleted expires after two days.
      await Promise.allSettled(uploads.map((name) => client.files.delete({ name })));
    }
  });
}

async function calling<T>(
  endpoint: Gemini,
  signal: Watcher["signal"],
  call: (client: GoogleGenAI) => Promise<T>,
): Promise<T> {
  const { ApiError, GoogleGenAI } = await import("@google/genai");
  try {
    // Both are given, or GOOGLE_API_KEY and GOOGLE_GENAI_USE_VERTEXAI would choose another account.
    const options = { apiKey: endpoint.key, vertexai: false, httpOptions: HTTP };
    return await call(withoutRivalKey(() => new GoogleGenAI(options)));
  } catch (error) {
    signal?.throwIfAborted();
    if (error instanceof Failure) throw error;
    throw error instanceof ApiError ? refusalOf(endpoint, error.status, error.message) : unreachable(endpoint, error);
  }
}

/** A client that sees GOOGLE_API_KEY prints, falsely, that it uses that key. In pi, that lands on the screen. */
function withoutRivalKey<T>(make: () => T): T {
  const { GOOGLE_API_KEY: rival } = process.env;
  delete process.env.GOOGLE_API_KEY;
  try {
    return make();
  } finally {
    if (rival !== undefined) process.env.GOOGLE_API_KEY = rival;
  }
}

function inline({ path, mediaType }: MediaFile): Part {
  return {
    inlineData: { mimeType: mediaType, data: readUserFile(path, "The file", LARGEST_INLINE).toString("base64") },
  };
}

async function upload(
  client: GoogleGenAI,
  { path, mediaType }: MediaFile,
  uploads: string[],
  { signal, onStep }: Watcher,
): Promise<Part> {
  onStep?.(`uploading ${path}`);
  // A blob, since a path's name would go into a header, which takes only Latin-1.
  const sending = client.files.upload({
    file: await openAsBlob(path),
    config: { mimeType: mediaType, abortSignal: signal },
  });
  let file = await unlessAborted(sending, signal);
  const { name = "" } = file;
  uploads.push(name);
  while (file.state === "PROCESSING") {
    await sleep(1000, undefined, { signal });
    file = await client.files.get({ name, config: { abortSignal: signal } });
  }
  if (file.state !== "FAILED") return { fileData: { fileUri: file.uri, mimeType: mediaType } };
  throw new Failure("agent_error", `Gemini could not process ${path}: ${file.error?.message ?? "it gave no reason"}`, {
    remedy: "Check that the file plays, or convert it.",
  });
}

function reportUsage({ usageMetadata: usage, modelVersion }: GenerateContentResponse, { onUsage }: Watcher): void {
  if (usage?.promptTokenCount === undefined) return;
  const {
    promptTokenCount,
    cachedContentTokenCount: cached = 0,
    candidatesTokenCount = 0,
    thoughtsTokenCount = 0,
  } = usage;
  onUsage?.(
    { input: promptTokenCount - cached, cached, output: candidatesTokenCount + thoughtsTokenCount },
    modelVersion,
  );
}

function partsOf({ candidates }: GenerateContentResponse): Part[] {
  return (candidates?.[0]?.content?.parts ?? []).filter(({ thought }) => !thought);
}

function wordsIn(response: GenerateContentResponse): string {
  return partsOf(response)
    .map(({ text }) => text ?? "")
    .join("")
    .trim();
}

/** Why a reply with status 200 holds nothing of what was asked for. */
function nothing(response: GenerateContentResponse, wanted: string): Failure {
  const finish: string | undefined = response.candidates?.[0]?.finishReason;
  const reason = response.promptFeedback?.blockReason ?? (finish === "STOP" ? undefined : finish);
  const said = wordsIn(response) && ` It said: ${oneLine(wordsIn(response), 400)}`;
  const message = reason ? `Gemini withheld its ${wanted}: ${reason}.` : `Gemini's reply held no ${wanted}.`;
  return new Failure(wanted === "answer" ? "empty_answer" : "no_artifact", message + said, {
    remedy: reason
      ? "Word the request differently, or give another file."
      : "Try again, or word the request differently.",
  });
}
