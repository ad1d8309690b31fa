import { existsSync } from "node:fs";
import { type Config, loadWholeConfig } from "../../config/config.ts";
import { keyFile } from "../../config/media.ts";
import { Failure } from "../../core/failure.ts";
import { importAgyPi } from "../agy-pi/config.ts";
import { type Endpoint, type Gemini, TO_SET_KEY } from "./service/endpoint.ts";

const ENNE2 = "https://ai.enne2.net";
const SPEECH_MODELS = { gemini: "gemini-3.8-flash-lite-tts", openai: "tts-1" };

export type { Config };

/** Every setting, once those of the agy-pi extension have been taken over. `notices` tell the user of that. */
export async function mediaSettings(): Promise<{ config: Config; notices: string[] }> {
  const notices = await importAgyPi();
  return { config: loadWholeConfig(), notices };
}

/** Throws `unauthenticated` without a key, as the next two do. */
export function geminiEndpoint({ geminiApiKey: key, geminiModel }: Config, model = geminiModel): Gemini {
  if (key) return { backend: "gemini", model, key };
  const unusable = existsSync(keyFile()) ? ` ${keyFile()} does not hold one alone, as UTF-8 text.` : "";
  throw new Failure("unauthenticated", `There is no Gemini API key.${unusable}`, { remedy: TO_SET_KEY.gemini });
}

export function transcriptionEndpoint(config: Config): Endpoint {
  const { sttBackend, sttUrl, sttModel } = config;
  return sttBackend === "gemini" ? geminiEndpoint(config) : server(config, sttBackend, sttUrl, sttModel);
}

export function speechEndpoint(config: Config): Endpoint {
  const { ttsBackend, ttsUrl, sttUrl, ttsModel } = config;
  if (ttsBackend === "gemini") return geminiEndpoint(config, ttsModel ?? SPEECH_MODELS.gemini);
  return server(config, ttsBackend, ttsUrl ?? sttUrl, ttsModel ?? SPEECH_MODELS.openai);
}

/** Only `enne2` has a default address: a recording must never go to a server that the user has not named. */
function server({ enne2ApiKey: key }: Config, backend: string, given: string | undefined, model: string): Endpoint {
  const url = given ?? (backend === "enne2" ? ENNE2 : undefined);
  if (url) return { backend: "openai", url, model, key };
  throw new Failure("bad_config", "The speech backend is openai, but no server is named.", {
    remedy: "Give its address with `errand config set sttUrl URL`.",
  });
}
