import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { hostname } from "node:os";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { callJson } from "../../client/http.ts";
import { isUnreachable } from "../../client/runs.ts";
import * as wire from "../../client/wire.ts";
import { Failure } from "../../core/failure.ts";
import { deferred, within } from "../../system/timing.ts";

const TIMEOUT_MS = 10 * 60_000;

/** Has the person approve this machine in a browser, and returns its token. `show` gets the address to open. */
export async function loginByBrowser(base: string, show: (address: string) => void): Promise<string> {
  const [state, verifier] = [randomBytes(32).toString("base64url"), randomBytes(32).toString("base64url")];
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const port = String((server.address() as AddressInfo).port);
  const challenge = createHash("sha256").update(verifier).digest("base64url");
  const address = `${base}/connect-cli?${new URLSearchParams({ port, state, code_challenge: challenge, code_challenge_method: "S256", name: hostname() })}`;

  const outcome = deferred<Promise<string>>();
  let token: Promise<string> | undefined;
  server.on("request", async ({ url = "" }, response) => {
    const query = new URLSearchParams(url.startsWith("/callback?") ? url.slice("/callback?".length) : "");
    // Any page can send a browser here. Without the state it changes nothing, and the wait goes on.
    if (query.get("state") !== state) return reply(response, 400, "This is not the login that errand is waiting for.");
    // A double click comes twice, and the first decides.
    token ??= tokenFrom(base, query, verifier);
    const isGranted = await token.then(Boolean, () => false);
    // This listener is about to close. A gateway that says `return` has a page of the result, which can be reloaded.
    if (query.has("return") && (isGranted || query.has("error"))) await reply(response, 303, "", { location: address });
    else if (isGranted) await reply(response, 200, "errand is logged in. You can close this tab.");
    else await reply(response, 401, "errand is not logged in. Its terminal says why.");
    outcome.resolve(token);
  });
  try {
    show(address);
    return (await within(TIMEOUT_MS, outcome.promise)) ?? Promise.reject(expired());
  } finally {
    server.close().closeAllConnections();
  }
}

/** Has the person approve this machine from another, with a code. */
export async function loginByDevice(base: string, show: (address: string, code: string) => void): Promise<string> {
  const { deviceCode, userCode, verificationUri, interval, expiresIn } = await callJson(
    { base },
    "device",
    wire.device,
    { body: { name: hostname() } },
  );
  show(verificationUri, userCode);
  for (const until = Date.now() + expiresIn * 1000; Date.now() < until; ) {
    await sleep(Math.max(1, interval) * 1000);
    const token = await redeem(base, { deviceCode }).catch((error) =>
      isUnreachable(error) || error.code === "quota" ? undefined : Promise.reject(error),
    );
    if (token) return token;
  }
  throw expired();
}

/** The code is worthless without the verifier, which has been in no URL. A denial's is sent too, to say that it was heard. */
async function tokenFrom(base: string, callback: URLSearchParams, verifier: string): Promise<string> {
  const code = callback.get("code");
  const redeemed = code ? redeem(base, { code, verifier }) : undefined;
  const token = await redeemed?.catch((error) => (callback.has("error") ? undefined : Promise.reject(error)));
  if (token) return token;
  throw refused();
}

/** Not `end`'s callback, which never comes if the browser has left. */
async function reply(response: ServerResponse, status: number, text: string, headers = {}): Promise<void> {
  response
    .writeHead(status, { "content-type": "text/plain; charset=utf-8", connection: "close", ...headers })
    .end(text);
  await finished(response).catch(() => {});
}

async function redeem(base: string, body: object): Promise<string | undefined> {
  return (await callJson({ base }, "token", wire.grant, { body })).token;
}

function refused(): Failure {
  return new Failure("unauthenticated", "The login was not approved.", {
    remedy: "Run `errand login` again to retry.",
  });
}

function expired(): Failure {
  return new Failure("unauthenticated", "Nobody approved the login in time.", {
    remedy: "Run `errand login` again; over SSH, with --device.",
  });
}
