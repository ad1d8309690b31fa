import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { findAgent } from "../../config/agents.ts";
import { secretsIn } from "../../config/media.ts";
import { problemOf } from "../../core/failure.ts";
import { oneLine } from "../../core/printable.ts";
import { masked } from "../../core/secrets.ts";
import { LOG_FOLDER, lastErrorIn } from "../../drivers/agy/errors.ts";
import { probe } from "../../run/probe.ts";
import { layout } from "../../store/layout.ts";
import { recentRuns } from "../../store/runs.ts";
import { listFolder, readPieces, sizeOf } from "../../system/files.ts";
import type { Endpoint } from "./service/endpoint.ts";
import { tryGemini } from "./service/gemini.ts";
import { type Config, geminiEndpoint, speechEndpoint, transcriptionEndpoint } from "./settings.ts";

const TIMEOUT_MS = 8000;
const LOGS_SEARCHED = 20;

/** How agy and the media services stand, as labelled lines. Those that must be asked for come as promises, which never reject. */
export function mediaStatus(config: Config): [label: string, value: string | Promise<string>][] {
  const onOrOff = (isOn: boolean): string => (isOn ? "on" : "off");
  return [
    ["agy", program(config)],
    ["Model", config.agyDefaultModel ?? "agy's own default"],
    ["Gemini key", key(config)],
    ["Gemini models", `${config.geminiModel}; ${config.geminiImageModel} for images`],
    ["Transcription", `${service(() => transcriptionEndpoint(config))}; up to ${config.sttMaxDuration} s`],
    ["Speech", `${service(() => speechEndpoint(config))}; notices ${onOrOff(config.ttsNotify)}`],
    ["Voice plans", config.vocalPlanningMode ? "confirmed first" : "sent at once"],
    ["Context", `${onOrOff(config.contextInject)}, ${config.contextTokens} tokens; web search ${config.webSearch}`],
    ["Last error", lastError(config)],
  ];
}

function program(config: Config): Promise<string> {
  return probe(findAgent("agy", config), { env: process.env, deadline: Date.now() + TIMEOUT_MS }).then(
    ({ path, version }) => `${path}, version ${version ?? "unknown"}`,
    (error) => problemOf(error).message,
  );
}

async function key(config: Config): Promise<string> {
  if (!config.geminiApiKey) return "none";
  const verdict = await tryGemini(geminiEndpoint(config), { signal: AbortSignal.timeout(TIMEOUT_MS) }).then(
    () => "valid",
    (error) =>
      `${problemOf(error).code === "unauthenticated" ? "not valid" : "not confirmed"}: ${problemOf(error).message}`,
  );
  return `${masked(config.geminiApiKey)}, ${verdict}`;
}

function service(endpointOf: () => Endpoint): string {
  try {
    const endpoint = endpointOf();
    return `${endpoint.model} at ${endpoint.backend === "gemini" ? "Gemini" : endpoint.url}`;
  } catch (error) {
    return `unavailable: ${problemOf(error).message.replace(/\.$/, "")}`;
  }
}

/** From agy's own logs, and from those that it wrote for errand's runs. */
function lastError(config: Config): string {
  const folder = join(homedir(), LOG_FOLDER);
  const paths = listFolder(folder)
    .sort()
    .slice(-LOGS_SEARCHED)
    .map((name) => join(folder, name));
  let searched = 0;
  for (const { draft } of recentRuns()) {
    paths.push(layout.run(draft.run, "agentLog"));
    if (++searched === LOGS_SEARCHED) break;
  }
  const logs = paths.flatMap((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? { path, at: stats.mtime } : [];
  });
  for (const { path, at } of logs.sort((a, b) => Number(b.at) - Number(a.at))) {
    const error = lastErrorIn([...readPieces(path, Math.max(0, sizeOf(path) - 2 ** 18))].join(""));
    if (error) return `${oneLine(secretsIn(config).hide(error), 300)} (${at.toLocaleString()})`;
  }
  return "none in agy's recent logs";
}
