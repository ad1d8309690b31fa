import type { Receipt } from "../../core/receipt.ts";
import type { Transcripts } from "../../drivers/transcript.ts";
import type { RunRecord } from "../../store/runs.ts";
import { conversationsOf } from "./conversations.ts";
import { addUp, type Figures, usageFrom } from "./figures.ts";
import type { Bill, Exchange, History } from "./history.ts";
import { type RunSpan, type TurnMetrics, turnOfExchange, turnOfRun, turnOfUnreadChat } from "./turn.ts";

export interface Evidence {
  /** Oldest first. */
  runs: readonly { record: RunRecord; receipt: Receipt }[];
  history: Pick<History, "exchanges" | "bills" | "known">;
  transcripts: Pick<Transcripts, "grainMs" | "receiptOmitsSubagents">;
  /** When the session began. A conversation that it took over may be older. */
  since: number;
  now: number;
}

/** Lays a session's runs over its transcripts, so that each piece of work is in exactly one turn. */
export function account({ runs, history, transcripts, since, now }: Evidence): {
  total: Figures;
  turns: TurnMetrics[];
} {
  const { grainMs = 1, receiptOmitsSubagents = false } = transcripts;
  const spans = spansOf(runs, now);
  const placed: { turn: TurnMetrics; at: number }[] = [];
  const unpriced = new Map<Exchange, TurnMetrics>();
  const elsewhere = new Set<Exchange>();
  for (const exchange of history.exchanges) {
    const { at, own } = exchange;
    const during = spans.filter(({ from, to }) => from < at + grainMs && at <= to);
    // A rounded time can fit several runs, and each of those sent a prompt.
    const span = during.find(({ exchanges }) => exchanges.length === 0) ?? during.at(-1);
    span?.exchanges.push(exchange);
    if (span ? !span.isChat : at + grainMs <= since) {
      elsewhere.add(exchange);
    } else if (!own.isEmpty) {
      const turn = turnOfExchange(exchange, span);
      unpriced.set(exchange, turn);
      placed.push({ turn, at: Math.max(at, span?.from ?? at) });
    }
  }
  for (const span of spans) {
    const { isChat, receipt, from } = span;
    if (!isChat) placed.push({ turn: turnOfRun(span, receiptOmitsSubagents), at: from });
    else if (!receipt.conversation || !conversationsOf(receipt).every((id) => history.known.has(id)))
      placed.push({ turn: turnOfUnreadChat(span), at: from });
  }

  const turns = placed.sort((a, b) => a.at - b.at).map(({ turn }) => turn);
  // A bill that takes in a run cannot be split: the process that wrote it may not be the one that ran it.
  const bills = history.bills.filter(({ exchanges }) => !exchanges.some((exchange) => elsewhere.has(exchange)));
  return { total: addUp(priced(turns, bills, unpriced)), turns };
}

function spansOf(runs: Evidence["runs"], now: number): RunSpan[] {
  const spans: RunSpan[] = [];
  for (const { record, receipt } of runs) {
    const isChat = record.chat === true;
    if (receipt.outcome === "not_run" || (!isChat && receipt.command.length === 0 && !receipt.gateway?.run)) continue;
    const submitted = Date.parse(receipt.startedAt);
    const before = spans.at(-1);
    // A loss is dated when it is noticed, which may be after later runs began.
    if (before?.receipt.outcome === "lost") before.to = Math.min(before.to, submitted);
    const from = Math.max(submitted, before?.to ?? 0);
    const to = receipt.endedAt ? Date.parse(receipt.endedAt) : now;
    spans.push({ receipt, title: record.title, isChat, from, to, exchanges: [] });
  }
  return spans;
}

/** Gives a turn the bill that is its alone, and returns the turns with those that share one joined under it. */
function priced(turns: TurnMetrics[], bills: Bill[], unpriced: Map<Exchange, TurnMetrics>): Figures[] {
  const parts = new Set<Figures>(turns);
  for (const { exchanges, costUsd, output } of bills) {
    const covered = exchanges.flatMap((exchange) => unpriced.get(exchange) ?? []);
    const [first] = covered;
    const joined = addUp(covered);
    // A process that was killed wrote no bill, and the next one's leaves its work out.
    if (!first || costUsd < 0 || output < (joined.usage.output ?? 0)) continue;
    const part = covered.length === 1 ? first : joined;
    part.usage = usageFrom((key) => (key === "costUsd" ? costUsd : joined.usage[key]));
    for (const turn of covered) parts.delete(turn);
    parts.add(part);
  }
  return [...parts];
}
