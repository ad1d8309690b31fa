import { type Stats, statSync } from "node:fs";
import { basename, dirname, extname, resolve, sep } from "node:path";
import type { Bounds } from "../../api/delegation/bounds.ts";
import { startWith } from "../../api/run.ts";
import { type Agent, findAgent, locate } from "../../config/agents.ts";
import type { Commission, Product } from "../../core/commission.ts";
import { Failure, messageOf } from "../../core/failure.ts";
import type { RunHandle } from "../../core/handle.ts";
import type { Posture } from "../../core/permissions.ts";
import type { RunRequest } from "../../core/request.ts";
import type { Context } from "../../run/resolve.ts";
import { errorCode } from "../../system/files.ts";
import { detachedArguments, nodeProgram } from "../../system/install.ts";
import { forAgent } from "./briefs.ts";
import { type Formats, inspect, type MediaFile, pastedPath } from "./files.ts";
import { FORMATS } from "./formats.ts";
import { KEY_VARIABLE, type Order } from "./service/call.ts";
import { type Config, geminiEndpoint, mediaSettings, speechEndpoint, transcriptionEndpoint } from "./settings.ts";

/** Where, and for whom, a media job runs. */
export interface Caller {
  /** What relative paths start from, and where a file goes by default. */
  folder: string;
  /** For a caller that may not name every path. */
  bounds?: Bounds;
  /** More for the run's request, such as a timeout, or a session for agy to continue. */
  request?: Pick<RunRequest, "timeoutMs" | "session" | "conversation" | "effort" | "addDirs">;
  context?: Context;
}

interface Choice {
  via?: "agy" | "gemini" | undefined;
  model?: string | undefined;
}

export interface ImageJob extends Choice {
  brief: string;
  /** What the file is named after. */
  title: string;
  inputs: readonly string[];
  aspectRatio?: string | undefined;
  output?: string | undefined;
}

/** Has agy or Gemini make an image. agy may edit, as its image tool needs, and may run no command. */
export async function startImage(job: ImageJob, caller: Caller): Promise<RunHandle> {
  const { brief: prompt, via = "agy", model, aspectRatio } = job;
  const files = await inputs(job.inputs, FORMATS.image[via], caller);
  const product = productOf("image", job.output, job.title, caller);
  const { config, notices } = await mediaSettings();
  if (via === "agy") {
    const instructions = forAgent(aspectRatio);
    const commission = { files: named(files), product };
    return start({ agent: "agy", posture: "edit", prompt, model }, caller, {
      notices: [...notices, ...withoutAgy(config)],
      instructions,
      commission,
    });
  }
  const endpoint = geminiEndpoint(config, model ?? config.geminiImageModel);
  return startService({ task: "image", endpoint, files, aspectRatio }, prompt, caller, { notices, product });
}

/** Asks agy, read-only, or Gemini about an image, a sound or a video. */
export async function startAnalysis(
  job: Choice & { file: string; question: string; posture?: Posture },
  caller: Caller,
): Promise<RunHandle> {
  const { question: prompt, via = "agy", model, posture = "readonly" } = job;
  const files = await inputs([job.file], FORMATS.analysis[via], caller);
  const { config, notices } = await mediaSettings();
  return via === "agy"
    ? start({ agent: "agy", posture, prompt, model }, caller, {
        notices: [...notices, ...withoutAgy(config)],
        commission: { files: named(files) },
      })
    : startService({ task: "analysis", endpoint: geminiEndpoint(config, model), files }, prompt, caller, { notices });
}

export async function startTranscription(
  job: { file: string; language?: string | undefined },
  caller: Caller,
): Promise<RunHandle> {
  const { config, notices } = await mediaSettings();
  const file = await inspect(
    located(job.file, caller),
    FORMATS.transcription[config.sttBackend === "gemini" ? "gemini" : "openai"],
  );
  const order: Order = { task: "transcription", endpoint: transcriptionEndpoint(config), file, language: job.language };
  return startService(order, `Transcribe ${file.path}`, withoutBackground(caller), { notices });
}

/** Makes a sound file of some words. With no `output`, it stays with the run. */
export async function startSpeech(
  job: { words: string; output?: string | undefined; voice?: string | undefined },
  caller: Caller,
): Promise<RunHandle> {
  if (job.words.trim() === "")
    throw new Failure("usage", "There is nothing to say.", { remedy: "Give the words as an argument, or on stdin." });
  const { config, notices } = await mediaSettings();
  const product = productOf("audio", job.output, job.words, caller);
  const order: Order = { task: "speech", endpoint: speechEndpoint(config), voice: job.voice ?? config.ttsVoice };
  return startService(order, job.words, withoutBackground(caller), {
    notices,
    product: job.output === undefined ? { ...product, folder: null } : product,
  });
}

function start(request: RunRequest, { folder, bounds, ...caller }: Caller, context: Context): Promise<RunHandle> {
  const notices = [...(caller.context?.notices ?? []), ...(context.notices ?? [])];
  return startWith(
    { ...caller.request, ...request },
    { ...caller.context, folder, admit: bounds?.admit, ...context, notices },
  );
}

function startService(
  { endpoint: { key, ...endpoint }, ...rest }: Order,
  prompt: string,
  caller: Caller,
  { notices, product }: { notices: string[]; product?: Product },
): Promise<RunHandle> {
  const id = endpoint.backend;
  const agent: Agent = {
    ...{ id, name: id, slug: id, description: "", state: [], effort: null, instructions: null },
    driver: "service",
    programs: [nodeProgram()],
    args: detachedArguments("service"),
    model: endpoint.model,
  };
  // The SDK would prefer these to the key that it is given, or warn of them.
  const env = { ...process.env, GOOGLE_API_KEY: undefined, [KEY_VARIABLE]: key };
  const commission: Commission = { files: [], product, order: { ...rest, endpoint } };
  const request = { timeoutMs: caller.request?.timeoutMs };
  return start(
    { prompt, posture: "readonly", env },
    { ...caller, request },
    { agent, commission, notices, warm: false },
  );
}

/** Gemini never stands in unasked, but a user who has no agy should hear of it. */
function withoutAgy(config: Config): string[] {
  return locate(findAgent("agy", config), process.env)
    ? []
    : ["With a Gemini key, --via gemini does this without agy."];
}

function withoutBackground(caller: Caller): Caller {
  return { ...caller, context: { ...caller.context, background: undefined } };
}

function located(pasted: string, { folder, bounds }: Caller): string {
  const path = pastedPath(pasted, folder);
  return bounds?.locate(path) ?? path;
}

async function inputs(pasted: readonly string[], formats: Formats, caller: Caller): Promise<MediaFile[]> {
  const files: MediaFile[] = [];
  for (const path of pasted) files.push(await inspect(located(path, caller), formats));
  return files;
}

/** agy goes by a file's extension, and a model copies a plain name more surely. */
function named(files: readonly MediaFile[]): Commission["files"] {
  return files.map(({ path, extension }) => ({ path, name: `${slugOf(basename(path, extname(path)))}.${extension}` }));
}

function productOf(kind: Product["kind"], output: string | undefined, title: string, caller: Caller): Product {
  const pasted = pastedPath(output ?? ".", caller.folder);
  const path = caller.bounds?.locate(pasted) ?? resolve(pasted);
  const refuse = (reason: string): never => {
    throw new Failure("usage", `The output cannot go to ${path}: ${reason}.`, {
      remedy: "Name a file or a folder elsewhere.",
    });
  };
  let stats: Stats | undefined;
  try {
    stats = statSync(path);
  } catch (error) {
    if (errorCode(error) !== "ENOENT") refuse(messageOf(error));
  }
  if (output === "-" || (stats && !stats.isFile() && !stats.isDirectory()))
    refuse("it is written to a file, not a stream");
  if (/(^|[/\\])\.git([/\\]|$)/i.test(path)) refuse("that is inside git's own folder");
  return pasted.endsWith(sep) || stats?.isDirectory()
    ? { kind, folder: path, name: slugOf(title) }
    : { kind, folder: dirname(path), name: basename(path) };
}

function slugOf(words: string): string {
  return (words.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["untitled"])
    .slice(0, 6)
    .join("-")
    .slice(0, 48)
    .toWellFormed();
}
