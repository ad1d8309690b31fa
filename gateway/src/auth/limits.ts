import { BlockList, isIP } from "node:net";
import { getConnInfo } from "@hono/node-server/conninfo";
import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { Refusal } from "../core/refusal.ts";
import type { Database } from "../database/schema.ts";
import { countAttempt, type Limit } from "../store/rate-limits.ts";

/** A whole office may share one address, so the tight limits are on accounts. */
export const LIMITS = {
  signIns: { of: "sign-ins from your network", most: 60, minutes: 1 },
  signUps: { of: "sign-ups from your network", most: 20, minutes: 60 },
  passwordsHere: { of: "wrong passwords", most: 10, minutes: 15 },
  // Looser than the one above, so that one stranger cannot keep an account's owner out.
  passwordsAnywhere: { of: "wrong passwords for this account", most: 100, minutes: 15 },
  userCodes: { of: "wrong codes", most: 10, minutes: 15 },
  devices: { of: "logins from your network", most: 30, minutes: 1 },
  polls: { of: "requests for a token from your network", most: 600, minutes: 1 },
} satisfies Record<string, Limit>;

const PRIVATE = new BlockList();
for (const range of ["127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "::1/128", "fc00::/7"]) {
  const [network = "", bits] = range.split("/");
  PRIVATE.addSubnet(network, Number(bits), familyOf(network));
}

/** A peer on a private network is taken for a proxy. It wrote only the last forwarded address: the client wrote the rest. */
export function clientIpOf(context: Context): string {
  const peer = getConnInfo(context).remote.address ?? "";
  const forwarded = context.req.header("x-forwarded-for")?.split(",").at(-1)?.trim() ?? "";
  const address = isIP(forwarded) && PRIVATE.check(peer, familyOf(peer)) ? forwarded : peer;
  return address.replace(/^::ffff:(?=\d+\.)/i, "");
}

/** Who a limit counts against. One IPv6 client has a whole /64 to choose from. */
export function networkOf(context: Context): string {
  const address = clientIpOf(context);
  if (familyOf(address) === "ipv4") return address;
  const [head = [], tail = []] = address.split("::").map((part) => part.split(":").filter(Boolean));
  return [...head, ...Array(8 - head.length - tail.length).fill("0"), ...tail].slice(0, 4).join(":");
}

export function rateLimit(db: Database, limit: Limit): MiddlewareHandler {
  return async (context, next) => {
    await countAttempt(db, limit, { network: networkOf(context) });
    await next();
  };
}

export function sizeLimit(maxSize = 16_384): MiddlewareHandler {
  return bodyLimit({
    maxSize,
    onError() {
      throw new Refusal(
        413,
        {
          code: "usage",
          message: `The gateway takes up to ${maxSize.toLocaleString("en")} bytes here.`,
          remedy: "Send less.",
        },
        "Use your browser's Back button, and shorten the longest field.",
      );
    },
  });
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}
