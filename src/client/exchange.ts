import type { Readable } from "node:stream";
import { dispatcherFor, mayBeProxied } from "../system/proxy.ts";

/** A gateway that is following a run speaks three times in this long. */
const SILENCE_MS = 30_000;

interface Outgoing {
  method: "GET" | "POST";
  headers: Record<string, string>;
  body: string | Buffer | undefined;
  signal: AbortSignal | undefined;
}

export interface Incoming {
  status: number;
  contentType: string;
  body: Readable;
}

/**
 * One HTTP request. No redirect is followed, so a token goes nowhere else. undici is kept for a proxy,
 * since it takes longer to load than all the rest of an ask.
 */
export function exchange(url: string, outgoing: Outgoing): Promise<Incoming> {
  return mayBeProxied(url) ? throughUndici(url, outgoing) : directly(url, outgoing);
}

async function throughUndici(url: string, outgoing: Outgoing): Promise<Incoming> {
  const { request } = await import("undici");
  const limits = { headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS };
  const dispatcher = await dispatcherFor(url);
  const { statusCode, headers, body } = await request(url, { ...outgoing, ...limits, dispatcher });
  // A body that is dropped unread emits an error, which would otherwise end the process.
  return { status: statusCode, contentType: String(headers["content-type"]), body: body.on("error", () => {}) };
}

function directly(url: string, { body, ...options }: Outgoing): Promise<Incoming> {
  const { request } = process.getBuiltinModule(
    url.startsWith("https:") ? "node:https" : "node:http",
  ) as typeof import("node:http");
  return new Promise((resolve, reject) => {
    const sent = request(url, { ...options, timeout: SILENCE_MS }, (reply) =>
      resolve({ status: reply.statusCode ?? 0, contentType: String(reply.headers["content-type"]), body: reply }),
    );
    sent.on("timeout", () => sent.destroy(Object.assign(new Error("it fell silent"), { code: "ETIMEDOUT" })));
    sent.on("error", reject).end(body);
  });
}
