import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { Refusal, wrongUsage } from "../core/refusal.ts";
import type { User } from "../store/users.ts";

/** What a route that takes a token knows. */
export type Env = { Variables: { user: User; tokenId: string } };

export function limitedTo(maxSize: number, what: string, remedy: string): MiddlewareHandler {
  return bodyLimit({
    maxSize,
    onError() {
      throw new Refusal(413, {
        code: "usage",
        message: `The gateway takes ${what} of up to ${maxSize} bytes.`,
        remedy,
      });
    },
  });
}

/** `shape` is what the body should have been. */
export function jsonOf(context: Context, shape: string): Promise<unknown> {
  return context.req.json().catch(() => Promise.reject(wrongUsage("The body is not JSON.", `Send ${shape}.`)));
}
