import { Hono, type MiddlewareHandler } from "hono";
import * as z from "zod";
import { notFound } from "../core/refusal.ts";
import type { Settings } from "../core/settings.ts";
import { singleLine, valid } from "../core/validate.ts";
import { listAgents } from "../store/agents.ts";
import { requireCoder, storedResult } from "../store/coding.ts";
import type { Store } from "../store/open.ts";
import { findRun } from "../store/runs.ts";
import { addBundle, openUpload } from "../store/uploads.ts";
import { type Env, jsonOf, limitedTo } from "./request.ts";

const opening = z.strictObject({ repository: singleLine(200).min(1) });
const place = z.object({ upload: z.string(), tree: z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/) });

/** The routes by which the files of a coding run come, and its change goes back. */
export function uploadRoutes({ db }: Store, settings: Settings, bearer: MiddlewareHandler<Env>): Hono<Env> {
  const { largestUpload: limit, largestAsk } = settings;
  const small = limitedTo(largestAsk, "requests", "Send less.");
  const large = limitedTo(limit, "uploads", "Have git ignore what the run does not need.");
  return new Hono<Env>()
    .post("/uploads", bearer, small, async (context) => {
      const { id } = context.var.user;
      const { repository } = valid(opening, await jsonOf(context, "{repository}"));
      requireCoder(await listAgents(db, id));
      return context.json({ ...(await openUpload(db, id, repository, settings)), limit });
    })
    .post("/uploads/:upload/:tree", bearer, large, async (context) => {
      const { upload: uploadId, tree } = valid(place, context.req.param());
      const content = Buffer.from(await context.req.arrayBuffer());
      await addBundle(db, context.var.user.id, { uploadId, tree, content }, settings);
      return context.json({});
    })
    .get("/runs/:id/result", bearer, async (context) => {
      const { id } = await findRun(db, context.req.param("id"), context.var.user.id);
      const result = await storedResult(db, id);
      if (result) return context.body(`{"result":${result}}`, 200, { "content-type": "application/json" });
      throw notFound("The gateway has no change of this run.", "It goes when its upload expires. Start the run again.");
    });
}
