import { type Stats, statSync } from "node:fs";
import { basename, dirname, extname, resolve, sep } from "node:path";
import { type Agent, findAgent, locate } from "../../config/agents.ts";
import { Failure, messageOf } from "../../core/failure.ts";
import type { Caller, ExpectedFile, FullRequest } from "../../run/request.ts";
import { errorCode } from "../../system/files.ts";
import { detachedArguments, nodeProgram } from "../../system/install.ts";
import { forAgent } from "./briefs.ts";
import { type Formats, inspect, type MediaFile, pastedPath } from "./files.ts";
import { FORMATS } from "./formats.ts";
import { CALL_VARIABLE, KEY_VARIABLE, type ServiceCall } from "./service/call.ts";
import { type Config, geminiEndpoint, mediaSettings, speechEndpoint, transcriptionEndpoint } from "./settings.ts";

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

/** The request for agy or Gemini to make an image. agy may edit, as its image tool needs, and may run no command. */
export async function imageRequest(job: ImageJob, caller: Caller): Promise<FullRequest> {
  const { brief: prompt, via = "agy", model, aspectRatio } = job;
  const files = await inputs(job.inputs, FORMATS.image[via], caller);
  const output = expectedFile("image", job.output, job.title, caller);
  const { config, notices } = await mediaSettings();
  if (via === "agy") {
    const instructions = forAgent(aspectRatio);
    return { ...toAgy(files, config, notices), posture: "edit", prompt, model, instructions, output };
  }
  const endpoint = geminiEndpoint(config, model ?? config.geminiImageModel);
  return { ...toService({ task: "image", endpoint, files, aspectRatio }), prompt, warnings: notices, output };
}

/** The request that asks agy, read-only, or Gemini about an image, a sound or a video. */
export async function analysisRequest(
  job: Choice & { file: string; question: string },
  caller: Caller,
): Promise<FullRequest> {
  const { question: prompt, via = "agy", model } = job;
  const files = await inputs([job.file], FORMATS.analysis[via], caller);
  const { config, notices } = await mediaSettings();
  if (via === "agy") return { ...toAgy(files, config, notices), posture: "readonly", prompt, model };
  return {
    ...toService({ task: "analysis", endpoint: geminiEndpoint(config, model), files }),
    prompt,
    warnings: notices,
  };
}

export async function transcriptionRequest(
  job: { file: string; language?: string },
  caller: Caller,
): Promise<FullRequest> {
  const { config, notices } = await mediaSettings();
  const formats = FORMATS.transcription[config.sttBackend === "gemini" ? "gemini" : "openai"];
  const file = await inspect(located(job.file, caller), formats);
  const call: ServiceCall = {
    task: "transcription",
    endpoint: transcriptionEndpoint(config),
    file,
    language: job.language,
  };
  return { ...toService(call), prompt: `Transcribe ${file.path}`, warnings: notices };
}

/** The request for a sound file of some words. With no `output`, the file stays with the run. */
export async function speechRequest(
  job: { words: string; output?: string; voice?: string },
  caller: Caller,
): Promise<FullRequest> {
  if (job.words.trim() === "")
    throw new Failure("usage", "There is nothing to say.", { remedy: "Give the words as an argument, or on stdin." });
  const { config, notices } = await mediaSettings();
  const file = expectedFile("audio", job.output, job.words, caller);
  const call: ServiceCall = { task: "speech", endpoint: speechEndpoint(config), voice: job.voice ?? config.ttsVoice };
  const output = job.output === undefined ? { ...file, folder: null } : file;
  return { ...toService(call), prompt: job.words, warnings: notices, output };
}

function toAgy(files: readonly MediaFile[], config: Config, notices: string[]): Partial<FullRequest> {
  return { agent: "agy", files: named(files), warnings: [...notices, ...withoutAgy(config)] };
}

function toService({ endpoint: { key, ...endpoint }, ...call }: ServiceCall): Partial<FullRequest> {
  const id = endpoint.backend;
  const unlistedAgent: Agent = {
    ...{ id, name: id, slug: id, description: "", state: [], effort: null, instructions: null },
    driver: "service",
    programs: [nodeProgram()],
    args: detachedArguments("service"),
    model: endpoint.model,
  };
  const env = {
    ...process.env,
    // The SDK would prefer this to the key that it is given, or warn of it.
    GOOGLE_API_KEY: undefined,
    [KEY_VARIABLE]: key,
    [CALL_VARIABLE]: JSON.stringify({ ...call, endpoint }),
  };
  return { unlistedAgent, posture: "readonly", env, staysWarm: false };
}

/** Gemini never stands in unasked, but a user who has no agy should hear of it. */
function withoutAgy(config: Config): string[] {
  return locate(findAgent("agy", config), process.env)
    ? []
    : ["With a Gemini key, --via gemini does this without agy."];
}

function located(pasted: string, { folder = process.cwd(), grant }: Caller): string {
  const path = pastedPath(pasted, folder);
  return grant?.locate(path) ?? path;
}

async function inputs(pasted: readonly string[], formats: Formats, caller: Caller): Promise<MediaFile[]> {
  const files: MediaFile[] = [];
  for (const path of pasted) files.push(await inspect(located(path, caller), formats));
  return files;
}

/** agy goes by a file's extension, and a model copies a plain name more surely. */
function named(files: readonly MediaFile[]): FullRequest["files"] {
  return files.map(({ path, extension }) => ({ path, name: `${slugOf(basename(path, extname(path)))}.${extension}` }));
}

function expectedFile(
  kind: ExpectedFile["kind"],
  output: string | undefined,
  title: string,
  caller: Caller,
): ExpectedFile {
  const pasted = pastedPath(output ?? ".", caller.folder ?? process.cwd());
  const path = caller.grant?.locate(pasted) ?? resolve(pasted);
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
