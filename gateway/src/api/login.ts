import { type Context, Hono } from "hono";
import * as z from "zod";
import { clientIpOf, LIMITS, rateLimit, sizeLimit } from "../auth/limits.ts";
import { wrongUsage } from "../core/refusal.ts";
import type { Settings } from "../core/settings.ts";
import { valid } from "../core/validate.ts";
import { cliName, DEVICE_SECONDS, redeemCode, redeemDevice, startDevice } from "../store/logins.ts";
import type { Store } from "../store/open.ts";

const POLL_SECONDS = 2;

const byBrowser = z.object({ code: z.string(), verifier: z.string() });
const byDevice = z.object({ deviceCode: z.string() });

/** The routes under /api/cli by which a CLI gets its token. */
export function loginRoutes(store: Store, { url }: Settings): Hono {
  const { db } = store;
  return new Hono()
    .post("/device", sizeLimit(), rateLimit(db, LIMITS.devices), async (context) => {
      const { name } = valid(z.object({ name: cliName }), await bodyOf(context));
      const codes = await startDevice(db, name, clientIpOf(context));
      const verificationUri = `${url}/connect-cli`;
      return context.json({ ...codes, verificationUri, interval: POLL_SECONDS, expiresIn: DEVICE_SECONDS });
    })
    .post("/token", sizeLimit(), rateLimit(db, LIMITS.polls), async (context) => {
      const body = await bodyOf(context);
      if ("deviceCode" in body) {
        const token = await redeemDevice(db, valid(byDevice, body).deviceCode);
        return token ? context.json({ token }) : context.json({}, 202);
      }
      const { code, verifier } = valid(byBrowser, body);
      return context.json({ token: await redeemCode(store, code, verifier) });
    });
}

async function bodyOf(context: Context): Promise<object> {
  const body: unknown = await context.req.json().catch(() => undefined);
  if (body && typeof body === "object") return body;
  throw wrongUsage("The body is not a JSON object.", "Log in with `errand login`.");
}
