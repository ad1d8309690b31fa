import * as z from "zod/mini";
import type { RunHandle } from "../core/handle.ts";
import { POSTURES } from "../core/permissions.ts";
import type { Receipt } from "../core/receipt.ts";
import type { RunRequest } from "../core/request.ts";
import { argument, phrase, validRequest } from "../core/validation.ts";
import { askGateway } from "../features/gateway/ask.ts";
import { route } from "../features/gateway/route.ts";
import type { Context } from "../run/resolve.ts";
import { submit } from "../run/submit.ts";
import { handleOf } from "./runs.ts";

/** @internal */
export type { Context };

const path = z.string().check(z.minLength(1));

const sealSchema = () =>
  z.strictObject({
    instructions: z.string(),
    provider: z.strictObject({
      api: z.enum(["anthropic", "openai"]),
      baseUrl: z.string().check(z.regex(/^https?:\/\/[^\s{}]+$/, { error: "must be an http or https address" })),
      key: phrase,
    }),
  });

const requestSchema: z.ZodMiniType<RunRequest> = z.strictObject({
  prompt: z.string(),
  agent: z.optional(phrase),
  posture: z.optional(z.enum(POSTURES)),
  allowCommands: z.optional(z.array(phrase)),
  model: z.optional(argument),
  effort: z.optional(argument),
  cwd: z.optional(path),
  addDirs: z.optional(z.array(path)),
  attachments: z.optional(z.array(path)),
  timeoutMs: z.optional(z.number().check(z.nonnegative())),
  deadline: z.optional(z.date()),
  maxTokens: z.optional(z.int().check(z.positive())),
  schema: z.optional(z.record(z.string(), z.unknown())),
  session: z.optional(phrase),
  conversation: z.optional(argument),
  worktree: z.optional(z.boolean()),
  sandbox: z.optional(z.boolean()),
  checks: z.optional(z.array(phrase)),
  fix: z.optional(z.int().check(z.nonnegative())),
  agentSandbox: z.optional(z.boolean()),
  env: z.optional(z.record(z.string(), z.optional(z.string()))),
  attended: z.optional(z.boolean()),
  sealed: z.optional(z.lazy(sealSchema)),
});

/**
 * Starts a run and resolves once its keeper has it. It throws a `Failure` only for a wrong request
 * or config; whatever else goes wrong, a missing agent too, is in the run's receipt.
 */
export function start(request: RunRequest): Promise<RunHandle> {
  return startWith(request, {});
}

/** @internal */
export async function startWith(request: RunRequest, context: Context): Promise<RunHandle> {
  // zod takes only plain objects for records, and process.env is not one.
  const checked = validRequest(requestSchema, request?.env ? { ...request, env: { ...request.env } } : request);
  const routed = context.agent ? checked : await route(checked, context.folder, context.gateway);
  if ("access" in routed) return askGateway(checked, context, routed);
  const { record, refusal } = await submit(routed, context);
  return handleOf(record, { refusal, attends: checked.attended });
}

/** Runs a task to its end, and resolves to its receipt whatever the outcome. It throws only as `start` does. */
export async function run(request: RunRequest): Promise<Receipt> {
  return (await start(request)).wait();
}
