import { timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";

/** Nothing but the board's own script may run, and nothing may frame it or learn its address. */
export const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

/**
 * Why a request may not be served, if so. The token is in the address and not in a cookie, which a browser would
 * also send to every other port of this machine.
 */
export function refusalOf(
  { headers, method, socket }: IncomingMessage,
  url: URL,
  token: string,
): [status: number, why: string] | undefined {
  const { host = "", origin } = headers;
  // A page elsewhere can have its own name resolve to this machine.
  if (![`127.0.0.1:${socket.localPort}`, `localhost:${socket.localPort}`].includes(host))
    return [403, "The board answers only to 127.0.0.1 and localhost, on its own port."];
  if ((origin !== undefined || method !== "GET") && origin !== `http://${host}`)
    return [403, "That request did not come from the board's own page."];
  const [given, wanted] = [Buffer.from(url.searchParams.get("token") ?? ""), Buffer.from(token)];
  if (given.length === wanted.length && timingSafeEqual(given, wanted)) return undefined;
  return [401, "Open the whole address that `errand board` printed, with its token."];
}
