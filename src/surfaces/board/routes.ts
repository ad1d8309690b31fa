import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { createSession } from "better-sse";
import { apply } from "../../api/apply.ts";
import { openBatch } from "../../api/batches.ts";
import { diff } from "../../api/changes.ts";
import { openRun, recordOf } from "../../api/runs.ts";
import { tell } from "../../api/tell.ts";
import { Failure, problemOf } from "../../core/failure.ts";
import type { Assets } from "./assets.ts";
import { HEADERS, refusalOf } from "./guard.ts";
import { Overviews } from "./overview.ts";
import { runViewOf } from "./run-view.ts";

const LOOK_MS = 500;
/** A browser takes seconds to draw more. */
const LONGEST_PATCH = 2 ** 20;

const ACTIONS: Record<string, (id: string, request: IncomingMessage) => Promise<unknown>> = {
  async "GET runs diff"(id) {
    const { patch, changes, leftOut } = await diff(id);
    return { patch: patch.length > LONGEST_PATCH ? null : patch, changes, leftOut };
  },
  "POST runs tell": async (id, request) => tell(id, await text(request)),
  "POST runs cancel": (id) => openRun(id).cancel(),
  "POST runs apply": (id) => apply(id, { cwd: recordOf(id).scope }),
  "POST batches cancel": (id) => openBatch(id).cancel(),
};

export function routes(token: string, assets: Assets): RequestListener {
  const overviews = new Overviews();
  return async (request, response) => {
    const send = (status: number, type: string, content: string): void =>
      void response.writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8` }).end(content);
    try {
      const url = new URL(request.url ?? "/", "http://board");
      const refusal = refusalOf(request, url, token);
      if (refusal) return send(refusal[0], "text/plain", refusal[1]);
      const asset = assets.get(url.pathname);
      if (asset) return send(200, asset.type, asset.content);
      if (url.pathname === "/live") return await stream(request, response, overviews, url.searchParams.get("run"));
      const [, kind, id = "", verb] = /^\/(\w+)\/([0-9a-f]{8})\/(\w+)$/.exec(url.pathname) ?? [];
      const action = ACTIONS[`${request.method} ${kind} ${verb}`];
      if (!action) return send(404, "text/plain", "The board has no such page.");
      send(200, "application/json", JSON.stringify(await action(id, request)));
    } catch (error) {
      if (response.headersSent) response.end();
      else send(error instanceof Failure ? 409 : 500, "application/json", JSON.stringify({ error: problemOf(error) }));
    }
  };
}

/** Sends the overview, and the view of one run, whenever they have changed. */
async function stream(
  request: IncomingMessage,
  response: ServerResponse,
  overviews: Overviews,
  run: string | null,
): Promise<void> {
  const session = await createSession(request, response, { headers: HEADERS, serializer: String });
  const sent = new Map<string, string>();
  const push = async (name: string, view: Promise<unknown>): Promise<void> => {
    const json = JSON.stringify(await view.catch((error) => ({ problem: problemOf(error) })));
    if (sent.get(name) === json || !session.isConnected || response.writableNeedDrain) return;
    sent.set(name, json);
    session.push(json, name);
  };
  for (; session.isConnected; await sleep(LOOK_MS)) {
    if (run) await push("run", runViewOf(run));
    await push("overview", overviews.current());
  }
}
