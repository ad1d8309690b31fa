import { readFileSync } from "node:fs";
import { Hono } from "hono";
import { hashOf } from "../core/ids.ts";

function asset(name: string, type: string): { path: string; type: string; text: string } {
  const text = readFileSync(new URL(name, import.meta.url), "utf8");
  // Named by its content, so that it can be cached and an upgrade still shows at once.
  return { path: `/assets/${hashOf(text).slice(0, 8)}/${name}`, type, text };
}

export const STYLE = asset("style.css", "text/css; charset=utf-8");
export const ICON = asset("icon.svg", "image/svg+xml");

export function assetRoutes(): Hono {
  const routes = new Hono();
  for (const { path, type, text } of [STYLE, ICON]) {
    const headers = { "content-type": type, "cache-control": "public, max-age=31536000, immutable" };
    routes.get(path, (context) => context.body(text, 200, headers));
  }
  return routes;
}
