import { Failure, messageOf } from "../../../core/failure.ts";
import { fields, parseJson, text } from "../../../core/json.ts";
import { oneLine } from "../../../core/printable.ts";
import { diagnose } from "../../../core/trouble.ts";
import { proxyAdvice } from "../../../system/proxy.ts";

/** A model at a service, and the key for it. */
export type Endpoint = Gemini | OpenAi;

export interface Gemini {
  backend: "gemini";
  model: string;
  key: string;
}

export interface OpenAi {
  backend: "openai";
  model: string;
  url: string;
  key: string | undefined;
}

/** A call's way to be stopped, and to say what it is doing and what it cost. */
export interface Watcher {
  signal?: AbortSignal | undefined;
  onStep?(step: string): void;
  /** Gets what had arrived of an answer that is about to fail. */
  onPartial?(text: string): void;
  onUsage?(usage: { input?: number; cached?: number; output?: number }, model: string | undefined): void;
}

const GEMINI_URL = "https://generativelanguage.googleapis.com";

export const TO_SET_KEY = {
  gemini: "Set GEMINI_API_KEY, or store a key with `errand config set geminiApiKey -` or pi's /agy:key.",
  openai: "Store the server's key with `errand config set enne2ApiKey -`.",
};

/** A service's refusal in errand's terms. Some servers quote the key that they refuse. */
export function refusalOf(endpoint: Endpoint, status: number, body: string): Failure {
  const { error } = fields(parseJson(body));
  const said = oneLine(without(endpoint, text(fields(error).message) ?? text(error) ?? body), 600);
  // Gemini answers a wrong key with 400.
  const isKey = status === 403 || /API[ _]key (not valid|expired)|API_KEY_INVALID/i.test(body);
  const trouble = {
    message: `${nameOf(endpoint)} answered ${status}: ${said}`,
    status: isKey ? 401 : status,
    remedy:
      status >= 500
        ? "Try again later."
        : status === 404 || said.includes(endpoint.model)
          ? `Check that it offers the model ${endpoint.model}, which errand's config names.`
          : "Correct what it objects to.",
  };
  return Failure.from(diagnose(trouble, TO_SET_KEY[endpoint.backend], Date.now()));
}

export function unreachable(endpoint: Endpoint, error: unknown): Failure {
  const reason = messageOf(rootCause(error));
  const url = endpoint.backend === "openai" ? endpoint.url : GEMINI_URL;
  return new Failure("agent_error", `${nameOf(endpoint)} could not be reached: ${without(endpoint, reason)}`, {
    remedy: `Check the network and the address.${proxyAdvice(url)}`,
  });
}

function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}

export function nameOf(endpoint: Endpoint): string {
  return endpoint.backend === "gemini" ? "Gemini" : new URL(endpoint.url).host;
}

function without({ key }: Endpoint, message: string): string {
  return key ? message.replaceAll(key, "[redacted]") : message;
}
