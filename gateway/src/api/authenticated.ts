import { type Context, Hono } from "hono";
import { createMiddleware } from "hono/factory";
import * as z from "zod";
import type { Settings } from "../core/settings.ts";
import { singleLine, valid } from "../core/validate.ts";
import { listAgents } from "../store/agents.ts";
import { queueAsk } from "../store/asks.ts";
import type { Coding } from "../store/coding.ts";
import type { Gateway } from "../store/open.ts";
import { cancel, findRun, receiptOf } from "../store/runs.ts";
import { checkedBudgets, refusedBy } from "../store/shortfalls.ts";
import { revokeToken, tokenOwner } from "../store/tokens.ts";
import { type Env, jsonOf, limitedTo } from "./request.ts";
import { statesOf, streamRun } from "./stream.ts";
import { uploadRoutes } from "./uploads.ts";

const LARGEST_CODING = 16 * 2 ** 20;

// Strict, so that nobody believes that they have chosen a model or a posture.
const askBody = z.strictObject({
  agent: singleLine(200).min(1),
  message: z.string().regex(/\S/, "must not be empty"),
  session: singleLine(200).min(1).nullish(),
});

const codingBody = askBody.extend({
  upload: z.string(),
  request: z.looseObject({ posture: z.enum(["confined", "readonly"]) }),
});

const askHeaders = z.object({
  "idempotency-key": singleLine(200).optional(),
  "errand-run-id": z
    .string()
    .regex(/^[0-9a-f]{8,24}$/)
    .optional(),
  "errand-timeout-ms": z.coerce.number().nonnegative().optional(),
});

/** The routes under /api/cli that take a token. `closing` aborts when the server is stopping. */
export function cliRoutes(gateway: Gateway, settings: Settings, closing: AbortSignal): Hono<Env> {
  const { db } = gateway;
  const bearer = createMiddleware<Env>(async (context, next) => {
    const owner = await tokenOwner(db, tokenOf(context));
    context.set("user", owner.user);
    context.set("tokenId", owner.tokenId);
    await next();
  });
  const limited = limitedTo(settings.largestAsk, "asks", "Shorten the message.");
  const codingLimited = limitedTo(LARGEST_CODING, "a coding run's prompt and attachments", "Attach less.");
  const wantsStream = (context: Context): boolean =>
    context.req.header("accept")?.includes("text/event-stream") ?? false;
  const states = (context: Context<Env>, id: string): ReturnType<typeof statesOf> =>
    statesOf(gateway, id, tokenOf(context), AbortSignal.any([closing, context.req.raw.signal]));
  const receipt = async (context: Context<Env>, id: string): Promise<Response> =>
    context.json(await receiptOf(db, await findRun(db, id, context.var.user.id)));
  const start = async (context: Context<Env>, body: z.infer<typeof askBody>, coding?: Coding): Promise<Response> => {
    const headers = valid(askHeaders, context.req.header());
    const ask = {
      ...body,
      userId: context.var.user.id,
      session: body.session ?? undefined,
      id: headers["errand-run-id"],
      key: headers["idempotency-key"] || undefined,
      timeoutMs: headers["errand-timeout-ms"],
      coding,
    };
    const id = await queueAsk(gateway, ask, settings);
    if (wantsStream(context)) return streamRun(context, gateway, states(context, id));
    for await (const _ of states(context, id));
    return receipt(context, id);
  };

  return new Hono<Env>()
    .post("/ask", bearer, limited, async (context) =>
      start(context, valid(askBody, await jsonOf(context, "{agent, message, session?}"))),
    )
    .post("/coding", bearer, codingLimited, async (context) => {
      const { upload, request, ...body } = valid(codingBody, await jsonOf(context, "what errand sends"));
      return start(context, body, { uploadId: upload, request, largestChange: settings.largestUpload });
    })
    .route("/", uploadRoutes(gateway, settings, bearer))
    .get("/runs/:id", bearer, async (context) => {
      const { id } = await findRun(db, context.req.param("id"), context.var.user.id);
      return wantsStream(context) ? streamRun(context, gateway, states(context, id)) : receipt(context, id);
    })
    .post("/runs/:id/cancel", bearer, async (context) => {
      const { id } = await findRun(db, context.req.param("id"), context.var.user.id);
      await cancel(gateway, id);
      return receipt(context, id);
    })
    .get("/me", bearer, async (context) => {
      const { id: userId, name, email } = context.var.user;
      const agents = await listAgents(db, userId);
      const budgets = await checkedBudgets(db, userId);
      return context.json({
        user: { name, email },
        agents: agents.map(({ id, slug, name, description, model, codes }) => ({
          id,
          slug,
          name,
          description,
          model,
          codes,
        })),
        budgets: budgets.map((budget) => {
          const { agentId, subject, unit, period, amount, left, resetsAt } = budget;
          return { agent: agentId && subject, unit, period, amount, left, resetsAt, refuses: refusedBy(budget) };
        }),
      });
    })
    .post("/logout", bearer, async (context) => {
      await revokeToken(db, context.var.tokenId);
      return context.json({});
    });
}

function tokenOf(context: Context): string {
  return /^Bearer +(\S+)$/i.exec(context.req.header("authorization") ?? "")?.[1] ?? "";
}
