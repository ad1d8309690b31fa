import type { IncomingMessage, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import type { Problem } from "errand";
import { priceOf } from "../store/agents.ts";
import { API_FORMATS, type ApiFormat, object, type Tokens } from "./api-formats.ts";
import { fitRequest } from "./fit-request.ts";
import type { Job } from "./job.ts";
import { overBudget, providerProblem } from "./public-problems.ts";
import { parse, UsageMeter } from "./usage-meter.ts";

const PROVIDERS = { anthropic: "https://api.anthropic.com", openai: "https://api.openai.com/v1" };
const FORWARDED_HEADERS = ["anthropic-version", "anthropic-beta", "accept", "user-agent"];
/** Left alone, agents try for minutes. */
const MOST_FAILURES = 3;
const LARGEST_CALL = 32 * 2 ** 20;
/** The errors of a connection that had been made, so that the provider may have begun the work. */
const BROKEN = ["UND_ERR_SOCKET", "UND_ERR_HEADERS_TIMEOUT", "ECONNRESET"];
/** A shorter key is a local server's placeholder, and would match ordinary text. */
const SHORTEST_KEY = 12;

/** Forwards one run's calls to its provider: it adds the key, holds the run to its limit, and counts what each call cost. */
export class ProviderProxy {
  readonly usage: Tokens = { input: 0, cached: 0, output: 0 };
  model: string | null = null;
  /** What was wrong with the last call, for the user and for the operator. */
  lastFailure: { problem: Problem; detail?: string } | undefined;
  calls = 0;
  readonly #job: Job;
  readonly #base: string;
  readonly #closed = new AbortController();
  #queue = Promise.resolve();
  #failures = 0;
  #dropped = 0;
  #estimated = false;

  constructor(job: Job) {
    const { api, baseUrl } = job.agent;
    this.#job = job;
    this.#base = (baseUrl ?? PROVIDERS[api]).replace(api === "anthropic" ? /(\/v1)?\/*$/ : /\/*$/, "");
  }

  /** Aborts once no further call will be made. */
  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  get warnings(): string[] {
    const turns = `the oldest ${this.#dropped} of this session's ${this.#job.history.length} turns`;
    return [
      this.#dropped > 0 ? `The agent was not shown ${turns}, to stay within its limit for one run.` : [],
      this.#estimated ? "The provider did not report all of this run's tokens, so some are estimated." : [],
    ].flat();
  }

  serve(request: IncomingMessage, response: ServerResponse): void {
    const [route = "", query] = (request.url ?? "").split("?");
    const format = request.method === "POST" ? API_FORMATS.get(route) : undefined;
    if (format?.api !== this.#job.agent.api) return void response.writeHead(404).end();
    // A coding run's commands can call too, and the body is held in memory.
    if (!(Number(request.headers["content-length"]) <= LARGEST_CALL)) return void response.writeHead(413).end();
    const url = new URL(this.#base + route + (query === "beta=true" ? "?beta=true" : ""));
    const disconnected = new AbortController();
    response.on("close", () => disconnected.abort());
    const signal = AbortSignal.any([disconnected.signal, this.closed]);
    // One call at a time, or two could each be granted all that is left.
    this.#queue = this.#queue
      .then(() => this.#call(format, url, request, response, signal))
      .catch(() => void response.destroy());
  }

  /** Ends any call, and resolves once it has been counted. */
  close(): Promise<void> {
    this.#closed.abort();
    return this.#queue;
  }

  async #call(
    format: ApiFormat,
    url: URL,
    request: IncomingMessage,
    response: ServerResponse,
    signal: AbortSignal,
  ): Promise<void> {
    const { agent, key } = this.#job;
    const body = parse(await text(request));
    signal.throwIfAborted();
    const spent = this.usage.input + this.usage.cached + this.usage.output;
    const fitted = fitRequest(body, format, this.#job, agent.maxTokens - spent, url);
    if (!fitted) {
      this.lastFailure = { problem: overBudget(agent, spent > 0) };
      return this.#closed.abort();
    }
    this.#dropped = Math.max(this.#dropped, fitted.dropped);
    this.calls++;
    this.lastFailure = undefined;

    const headers = {
      ...Object.fromEntries(
        FORWARDED_HEADERS.flatMap((name) => (request.headers[name] ? [[name, request.headers[name]]] : [])),
      ),
      "content-type": "application/json",
      ...(format.api === "anthropic" ? { "x-api-key": key } : { authorization: `Bearer ${key}` }),
    };
    const meter = new UsageMeter(format);
    let reply: Response;
    try {
      // A redirect would take the key to an address that the operator never named.
      reply = await fetch(url, { method: "POST", headers, body: JSON.stringify(body), redirect: "manual", signal });
    } catch (error) {
      const code = String(object(object(error).cause).code ?? "no reply");
      if (signal.aborted || BROKEN.includes(code)) this.#charge(meter, fitted.input);
      if (!signal.aborted) this.#failed(response, undefined, code, "");
      return;
    }
    if (!reply.ok) {
      const replyText = this.#masked(await reply.text());
      const { type, code } = object(parse(replyText).error);
      // Not its message, which may quote the user's text or a part of the key.
      return this.#failed(response, reply.status, /^[a-z_]{1,60}$/.exec(String(code ?? type ?? ""))?.[0], replyText);
    }
    try {
      await this.#relay(reply, response, meter);
      this.#failures = 0;
    } finally {
      const { output } = this.#charge(meter, fitted.input);
      if (output >= (fitted.cap ?? Number.POSITIVE_INFINITY)) this.lastFailure = { problem: overBudget(agent, true) };
    }
  }

  async #relay(reply: Response, response: ServerResponse, meter: UsageMeter): Promise<void> {
    const type = reply.headers.get("content-type") ?? "text/event-stream";
    response.writeHead(200, { "content-type": type.includes("json") ? "application/json" : "text/event-stream" });
    let buffered = "";
    for await (const piece of reply.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      buffered += piece;
      if (type.includes("json") || !piece.includes("\n")) continue;
      // Whole lines, so that a key which arrives in two pieces is masked too.
      const end = buffered.lastIndexOf("\n") + 1;
      const lines = this.#masked(buffered.slice(0, end));
      buffered = buffered.slice(end);
      for (const line of lines.split("\n")) if (line.startsWith("data:")) meter.read(line);
      response.write(lines);
    }
    meter.read(this.#masked(buffered));
    response.end(this.#masked(buffered));
  }

  #failed(response: ServerResponse, status: number | undefined, cause: string | undefined, replyText: string): void {
    const detail = `The provider ${status ? `answered ${status}` : "cannot be reached"}${cause ? ` (${cause})` : ""}.`;
    this.lastFailure = { problem: providerProblem(status), detail };
    // After a 400, claude tries again without the features that a server may lack.
    const retryable = status === undefined || status >= 500 || [400, 408, 409, 429].includes(status);
    if (!retryable || ++this.#failures >= MOST_FAILURES) this.#closed.abort();
    else response.writeHead(status ?? 502, { "content-type": "application/json" }).end(replyText);
  }

  #charge(meter: UsageMeter, estimatedInput: number): Tokens {
    const { tokens, estimated } = meter.total(estimatedInput);
    for (const kind of ["input", "cached", "output"] as const) this.usage[kind] += tokens[kind];
    this.#estimated ||= estimated;
    this.model = meter.model ?? this.model;
    const { agent, coding } = this.#job;
    // If this worker dies, these are what a coding run is charged.
    const costUsd = coding && priceOf(agent, tokens.input + tokens.cached, tokens.output);
    this.#job.onEvent({ type: "usage", ...tokens, ...(coding && { costUsd }), at: new Date().toISOString() });
    return tokens;
  }

  #masked(replyText: string): string {
    const { key } = this.#job;
    if (key.length < SHORTEST_KEY) return replyText;
    return replyText.replaceAll(key, "[redacted]").replaceAll(JSON.stringify(key).slice(1, -1), "[redacted]");
  }
}
