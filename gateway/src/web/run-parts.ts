import { html } from "hono/html";
import { amountOf } from "../store/budgets.ts";
import type { RunStatus } from "../store/run-summaries.ts";
import { badge, type Content, type Html, type Tone } from "./components.ts";
import type { PageContext } from "./context.ts";
import { postForm } from "./controls.ts";

// What a user's pages of runs and an operator's have in common.

export const PAGE_SIZE = 30;

const TONES: Partial<Record<RunStatus, Tone>> = {
  completed: "good",
  queued: "plain",
  running: "plain",
  cancelled: "plain",
  quota: "warn",
  timed_out: "warn",
};

export function outcomeBadge(status: RunStatus): Html {
  return badge(status.replace("_", " "), TONES[status] ?? "bad");
}

export function hasEnded(status: RunStatus): boolean {
  return status !== "queued" && status !== "running";
}

/** A run's outcome, for the head of its page at `path`. Until it has ended, the page reloads itself and has a button to cancel it. */
export function liveOutcome(context: PageContext, status: RunStatus, path: string): Html {
  if (hasEnded(status)) return outcomeBadge(status);
  context.header("refresh", "5");
  const button = html`${outcomeBadge(status)}<button class="danger">Cancel run</button>`;
  return postForm(context, `${path}/cancel`, button, "actions");
}

/** `runs` has one more than a page if there is another page. */
export function olderRunsLink(context: PageContext, runs: { id: string }[]): Content {
  const last = runs.length > PAGE_SIZE && runs[PAGE_SIZE - 1];
  if (!last) return false;
  const query = new URLSearchParams({ ...context.req.query(), before: last.id });
  query.delete("done");
  return html`<p><a class="button" href="${context.req.path}?${query}">Older runs</a></p>`;
}

export function timeTaken(start: Date | string, end: string | null): Content {
  return end && `${((Date.parse(end) - Number(new Date(start))) / 1000).toFixed(1)} s`;
}

export function chargeText({ tokens, usd }: { tokens: number | null; usd: number | null }): Content {
  return tokens !== null && [amountOf(tokens, "tokens"), Boolean(usd) && ` · ${amountOf(usd ?? 0, "usd")}`];
}
