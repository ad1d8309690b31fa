import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../../core/failure.ts";
import { fields, parseJson, records } from "../../../core/json.ts";
import { proxiedFetch } from "../../../system/proxy.ts";
import { readUserFile } from "../../../system/user-text.ts";
import { transcription } from "../briefs.ts";
import type { MediaFile } from "../files.ts";
import { FORMATS } from "../formats.ts";
import { clipsOf, pcmOf, wavOf } from "../wav.ts";
import { nameOf, type OpenAi, refusalOf, unreachable, type Watcher } from "./endpoint.ts";

/** Small local models hear no more than this at a time, and some drop the rest without an error. */
const LONGEST_CLIP_SECONDS = 30;
const ATTEMPTS = 4;
const NO_SUCH_ROUTE = [404, 405, 501];

export async function transcribeWithOpenAi(
  endpoint: OpenAi,
  file: MediaFile,
  language: string | undefined,
  watcher: Watcher,
): Promise<string> {
  const whole = readUserFile(file.path, "The file", FORMATS.transcription.openai.megabytes * 2 ** 20);
  const pcm = pcmOf(whole);
  const clips = pcm ? clipsOf(pcm, LONGEST_CLIP_SECONDS).map(wavOf) : [whole];
  const heard: string[] = [];
  const soFar = (): string => heard.filter(Boolean).join(" ");
  try {
    for (const clip of clips) {
      watcher.onStep?.(`transcribing part ${heard.length + 1} of ${clips.length}`);
      heard.push(withoutThoughts(await transcribeClip(endpoint, clip, file, language, watcher)));
    }
    return soFar();
  } catch (error) {
    watcher.onPartial?.(soFar());
    throw error;
  }
}

export async function speakWithOpenAi(
  endpoint: OpenAi,
  input: string,
  voice: string,
  watcher: Watcher,
): Promise<Buffer> {
  const response = await post(
    endpoint,
    "audio/speech",
    { model: endpoint.model, input, voice, response_format: "wav" },
    watcher,
  );
  const sound = Buffer.from(await (await accepted(endpoint, response)).arrayBuffer());
  if (/^text\/html|json/.test(response.headers.get("content-type") ?? "")) throw incompatible(endpoint);
  return sound;
}

/** One answer from the server's chat route. `content` is text, or that route's list of parts. */
async function askOpenAi(endpoint: OpenAi, content: unknown, watcher: Watcher): Promise<string> {
  const response = await post(
    endpoint,
    "chat/completions",
    { model: endpoint.model, messages: [{ role: "user", content }] },
    watcher,
  );
  const { choices } = fields(parseJson(await (await accepted(endpoint, response)).text()));
  return withoutThoughts(textIn(endpoint, fields(records(choices)[0]?.message).content));
}

async function transcribeClip(
  endpoint: OpenAi,
  clip: Buffer,
  { extension, mediaType }: MediaFile,
  language: string | undefined,
  watcher: Watcher,
): Promise<string> {
  // undici sends only a form of its own class.
  const form = new (await import("undici")).FormData();
  form.set("file", new Blob([clip], { type: mediaType }), `audio.${extension}`);
  form.set("model", endpoint.model);
  if (language) form.set("language", language);
  const response = await post(endpoint, "audio/transcriptions", form, watcher);
  if (!NO_SUCH_ROUTE.includes(response.status))
    return textIn(endpoint, fields(parseJson(await (await accepted(endpoint, response)).text())).text);
  // The same model on the same server: some take audio only as part of a chat.
  const audio = { type: "input_audio", input_audio: { data: clip.toString("base64"), format: extension } };
  return askOpenAi(endpoint, [audio, { type: "text", text: transcription(language) }], watcher);
}

async function post(endpoint: OpenAi, route: string, content: object, { signal }: Watcher): Promise<Response> {
  const url = new URL(endpoint.url);
  const base = url.pathname.replace(/\/+$/, "").replace(/\/(audio\/(transcriptions|speech)|chat\/completions)$/, "");
  url.pathname = `${base || "/v1"}/${route}`;
  const isForm = content instanceof (await import("undici")).FormData;
  const headers = {
    ...(endpoint.key && { authorization: `Bearer ${endpoint.key}` }),
    ...(!isForm && { "content-type": "application/json" }),
  };
  for (let attempt = 1; ; attempt++) {
    const response = await proxiedFetch(url, {
      method: "POST",
      headers,
      body: isForm ? content : JSON.stringify(content),
      signal,
    }).catch((error) => {
      throw signal?.aborted ? error : unreachable(endpoint, error);
    });
    const isPassing = response.status === 429 || (response.status >= 500 && response.status !== 501);
    if (!isPassing || attempt === ATTEMPTS) return response;
    await response.body?.cancel();
    await sleep(250 * 2 ** attempt, undefined, { signal });
  }
}

async function accepted(endpoint: OpenAi, response: Response): Promise<Response> {
  if (response.ok) return response;
  throw refusalOf(endpoint, response.status, await response.text());
}

function textIn(endpoint: OpenAi, value: unknown): string {
  if (typeof value === "string") return value;
  throw incompatible(endpoint);
}

function incompatible(endpoint: OpenAi): Failure {
  return new Failure("agent_error", `${nameOf(endpoint)} did not reply as an OpenAI-compatible server does.`, {
    remedy: "Check sttUrl and ttsUrl in errand's config.",
  });
}

/** Some local models leave their reasoning in the text. */
function withoutThoughts(text: string): string {
  return text.replace(/^.*<\/think(ing)?>/s, "").trim();
}
