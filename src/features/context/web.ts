import { Failure } from "../../core/failure.ts";
import { oneLine } from "../../core/printable.ts";
import { layout } from "../../store/layout.ts";
import { create } from "../../system/files.ts";
import { withTimeLimit } from "../../system/timing.ts";
import { type Config, geminiEndpoint } from "../media/settings.ts";
import type { Block } from "./blocks.ts";
import { needsFreshFacts } from "./freshness.ts";
import type { Mask } from "./masking.ts";
import { searchFor } from "./questions.ts";

const SEARCH_MS = 20_000;
const HALF_QUERY = 2000;
const MOST_SOURCES = 5;

/** `<web_context>`, if `webSearch` calls for it. A search that fails throws. */
export async function searchWeb(
  { prompt, deadline }: { prompt: string; deadline: number },
  config: Config,
  mask: Mask,
  signal?: AbortSignal,
): Promise<Block | undefined> {
  if (config.webSearch === "off") return undefined;
  const query = ends(mask(prompt));
  if (config.webSearch === "auto") {
    if (!needsFreshFacts(query)) return undefined;
    // Nobody chose `auto`, so its want of a key is told only once.
    if (!config.geminiApiKey && !create(layout.told("search-key"), "")) return undefined;
  }
  const endpoint = geminiEndpoint(config);
  // The agent must be left time of its own.
  const limit = Math.max(0, Math.min(SEARCH_MS, (deadline - Date.now()) / 2));
  const { text, sources } = await withTimeLimit(limit, signal, (stop) => searchFor(endpoint, query, stop));
  if (sources.length === 0) {
    throw new Failure("empty_answer", "Gemini's answer named no source.", { remedy: "It was not passed on." });
  }
  const distinct = [...new Map(sources.map((source) => [source.url, source])).values()].slice(0, MOST_SOURCES);
  return {
    items: mask(text).split("\n"),
    sources: distinct.map(({ title, url }) => ({ title: oneLine(mask(title), 60), url: mask(url) })),
  };
}

/** What is asked stands before or after whatever was pasted. */
function ends(text: string): string {
  return text.length > 2 * HALF_QUERY
    ? `${text.slice(0, HALF_QUERY)}\n…\n${text.slice(-HALF_QUERY)}`.toWellFormed()
    : text;
}
