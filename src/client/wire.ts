import * as z from "zod/mini";
import { treeId } from "../core/coding.ts";
import { EXIT_CODES, type Outcome } from "../core/outcome.ts";
import { PROOF_VERDICTS, RUN_NAMES } from "../core/proof.ts";

// What a gateway sends. A later gateway may send more. Each is lazy, since most commands never meet a gateway.

const text = z.string();
const texts = z.array(text);
const testRun = z.lazy(() => z.enum(Object.keys(RUN_NAMES)));
const amount = z.nullable(z.number());

export const problem = z.lazy(() => z.looseObject({ code: text, message: text, remedy: text }));

export const refusal = z.lazy(() => z.object({ error: problem }));

export const accepted = z.lazy(() => z.object({ run: text.check(z.regex(/^\w+$/)) }));

export const event = z.lazy(() =>
  z.union([
    z.looseObject({ type: z.literal("text"), text, at: text }),
    z.looseObject({ type: z.enum(["warning", "retry"]), message: text, at: text }),
    z.looseObject({ type: z.enum(["usage", "agent"]), at: text }),
    // The rest are of coding runs.
    z.object({
      type: z.literal("started"),
      command: texts,
      flags: texts,
      agentTimeout: z.nullable(text),
      warm: z.boolean(),
      at: text,
    }),
    z.looseObject({ type: z.enum(["tool", "denied"]), tool: text, kind: text, detail: text, at: text }),
    z.looseObject({ type: z.enum(["setup", "check"]), command: text, status: text, at: text }),
    z.object({ type: z.literal("test"), name: testRun, command: text, at: text }),
    z.looseObject({ type: z.literal("fix"), attempt: z.number(), at: text }),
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

export const upload = z.lazy(() =>
  z.object({ id: text.check(z.regex(/^\w+$/)), trees: z.array(treeId), limit: z.number() }),
);

const proof = z.lazy(() =>
  z.looseObject({
    verdict: z.enum(PROOF_VERDICTS),
    passed: z.boolean(),
    command: text,
    reasons: texts,
    warnings: texts,
    runs: z.array(z.looseObject({ name: testRun, log: text })),
    before: treeId,
    after: treeId,
  }),
);

/** Null if no worker finished the run. */
export const result = z.lazy(() =>
  z.object({
    result: z.nullable(
      z.object({
        error: z.nullable(problem),
        answer: text,
        structured: z.unknown(),
        exit: z.nullable(z.object({ code: amount, signal: z.nullable(text) })),
        proof: z.nullable(proof),
        change: z.nullable(z.object({ tree: treeId, base64: text })),
        logs: z.record(text, text),
      }),
    ),
  }),
);

export const me = z.lazy(() =>
  z.object({
    user: z.object({ name: text, email: text }),
    agents: z.array(
      z.object({
        id: text,
        slug: text,
        name: text,
        description: text,
        model: z.nullable(text),
        codes: z.optional(z.boolean()),
      }),
    ),
    budgets: z.array(
      z.object({
        agent: z.nullable(text),
        unit: text,
        period: text,
        amount: z.number(),
        left: z.number(),
        resetsAt: text,
        /** The slugs of the agents that it has no room for. */
        refuses: z.optional(texts),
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
