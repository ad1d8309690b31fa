import * as z from "zod/mini";
import { EXIT_CODES, type Outcome } from "../core/outcome.ts";

// What a gateway sends. A later gateway may send more. Each is lazy, since most commands never meet a gateway.

const text = z.string();
const amount = z.nullable(z.number());

export const problem = z.lazy(() => z.looseObject({ code: text, message: text, remedy: text }));

export const refusal = z.lazy(() => z.object({ error: problem }));

export const accepted = z.lazy(() => z.object({ run: text.check(z.regex(/^\w+$/)) }));

export const event = z.lazy(() =>
  z.union([
    z.looseObject({ type: z.literal("text"), text, at: text }),
    z.looseObject({ type: z.enum(["warning", "retry"]), message: text, at: text }),
    z.looseObject({ type: z.enum(["usage", "agent"]), at: text }),
  ]),
);

export const receipt = z.lazy(() =>
  z.object({
    outcome: z.enum(Object.keys(EXIT_CODES) as Outcome[]),
    error: z.nullable(problem),
    answer: text,
    agent: z.object({ version: z.nullable(text) }),
    posture: z.object({ flags: z.array(text), enforcedBy: z.array(z.enum(["agent", "os"])) }),
    model: z.object({ requested: z.nullable(text), observed: z.nullable(text) }),
    bound: z.object({ deadline: text }),
    usage: z.object({ input: amount, cached: amount, output: amount, costUsd: amount }),
    warnings: z.array(text),
    gateway: z.object({ charged: z.nullable(z.object({ tokens: z.number(), usd: amount })) }),
    endedAt: z.nullable(text),
  }),
);

export const me = z.lazy(() =>
  z.object({
    user: z.object({ name: text, email: text }),
    agents: z.array(z.object({ id: text, slug: text, name: text, description: text, model: z.nullable(text) })),
    budgets: z.array(
      z.object({
        agent: z.nullable(text),
        unit: text,
        period: text,
        amount: z.number(),
        left: z.number(),
        resetsAt: text,
      }),
    ),
  }),
);

/** Without a token while a device's login is pending. */
export const grant = z.lazy(() => z.object({ token: z.optional(text) }));

export const device = z.lazy(() =>
  z.object({
    deviceCode: text,
    userCode: text,
    verificationUri: text,
    interval: z.number(),
    expiresIn: z.number(),
  }),
);

export const nothing = z.object({});

export type Me = z.infer<typeof me>;
export type GatewayReceipt = z.infer<typeof receipt>;
