import { createParser, type EventSourceMessage } from "eventsource-parser";
import * as z from "zod/mini";
import { Failure, messageOf, type Problem } from "../core/failure.ts";
import { parseJson } from "../core/json.ts";
import { errorCode } from "../system/files.ts";
import { proxyAdvice } from "../system/proxy.ts";
import { exchange, type Incoming } from "./exchange.ts";
import * as wire from "./wire.ts";

const PASSING = /^(ECONNRESET|ECONNABORTED|EPIPE|ETIMEDOUT|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT))$/;

export interface Access {
  base: string;
  token?: string | undefined;
}

export interface Call {
  /** Makes it a POST, of JSON unless it is bytes. */
  body?: object;
  headers?: Record<string, string>;
  signal?: AbortSignal | undefined;
}

/** A gateway's refusal, or the lack of any answer. */
export class GatewayFailure extends Failure {
  /** Whether the request may have arrived all the same. */
  readonly mayHaveLanded: boolean;

  constructor(problem: Problem, mayHaveLanded = false) {
    super(problem.code, problem.message, { remedy: problem.remedy, resetsAt: problem.resetsAt });
    this.mayHaveLanded = mayHaveLanded;
  }
}

/** Calls a route under /api/cli, and checks its JSON. */
export async function callJson<T>(
  access: Access,
  route: string,
  schema: z.ZodMiniType<T>,
  call: Call = {},
): Promise<T> {
  return checked(access, schema, await textOf(access, await send(access, route, call)));
}

/** Calls a route for its server-sent events. */
export async function* callStream(access: Access, route: string, call: Call): AsyncGenerator<EventSourceMessage> {
  const response = await send(access, route, { ...call, headers: { ...call.headers, accept: "text/event-stream" } });
  const messages: EventSourceMessage[] = [];
  const decoder = new TextDecoder();
  const parser = createParser({ onEvent: (message) => messages.push(message) });
  try {
    if (!response.contentType.startsWith("text/event-stream")) throw notAGateway(access, "no stream of events");
    for await (const piece of response.body) {
      parser.feed(decoder.decode(piece, { stream: true }));
      yield* messages.splice(0);
    }
  } catch (error) {
    throw error instanceof Failure ? error : unreachable(access, error);
  } finally {
    response.body.destroy();
  }
}

export function checked<T>(access: Access, schema: z.ZodMiniType<T>, json: string): T {
  const result = z.safeParse(schema, parseJson(json));
  if (result.success) return result.data;
  throw notAGateway(access, "something that errand cannot read");
}

async function send(access: Access, route: string, { body, headers, signal }: Call): Promise<Incoming> {
  const { base, token } = access;
  const isBytes = Buffer.isBuffer(body);
  const response = await exchange(`${base}/api/cli/${route}`, {
    method: body ? "POST" : "GET",
    headers: {
      ...headers,
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { "content-type": isBytes ? "application/octet-stream" : "application/json" }),
    },
    body: isBytes ? body : body && JSON.stringify(body),
    signal,
  }).catch((error) => Promise.reject(unreachable(access, error)));
  const { status } = response;
  if (status < 300) return response;
  const refusal = z.safeParse(wire.refusal, parseJson(await textOf(access, response))).data?.error;
  // A proxy in front of a gateway that is restarting answers so.
  if (status >= 500 && refusal) throw new GatewayFailure({ ...refusal, code: "unreachable" }, true);
  if (status >= 500) throw unreachable(access, `it answered ${status}`, true);
  throw refusal ? new GatewayFailure(refusal as Problem) : notAGateway(access, `status ${status}`);
}

function textOf(access: Access, { body }: Incoming): Promise<string> {
  const { text } = process.getBuiltinModule("node:stream/consumers");
  return text(body).catch((error) => Promise.reject(unreachable(access, error)));
}

function unreachable(
  { base }: Access,
  error: unknown,
  mayHaveLanded = PASSING.test(errorCode(error) ?? ""),
): GatewayFailure {
  const message = `The gateway at ${base} could not be reached: ${messageOf(error) || errorCode(error)}`;
  return new GatewayFailure(
    { code: "unreachable", message, remedy: `Check the network, and that the gateway is running.${proxyAdvice(base)}` },
    mayHaveLanded,
  );
}

function notAGateway({ base }: Access, answer: string): GatewayFailure {
  return new GatewayFailure({
    code: "unsupported",
    message: `${base} answered with ${answer}.`,
    remedy: "Check that this is the gateway's address, and any proxy in front of it.",
  });
}
