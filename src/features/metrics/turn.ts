import { existsSync } from "node:fs";
import type { Receipt } from "../../core/receipt.ts";
import { readEvents } from "../../store/events.ts";
import { layout } from "../../store/layout.ts";
import { Tail } from "../../system/growing-file.ts";
import { addUp, countCalls, type Figures, USAGE_KEYS, unknownFigures, usageFrom } from "./figures.ts";
import type { Exchange, Subagent } from "./history.ts";
import type { Tally } from "./tally.ts";

/** One request and all the work on it, that of its subagents included. */
export interface TurnMetrics extends Figures {
  /** A headless run, a prompt in a chat, or one given to the agent without errand. */
  kind: "run" | "chat" | "outside";
  run: string | null;
  /** The start of the prompt. */
  title: string;
  startedAt: string;
  model: string | null;
  /** Shares of the turn's figures, not additions to them. Null without a transcript. */
  subagents: SubagentMetrics[] | null;
}

export interface SubagentMetrics extends Figures {
  id: string;
  name: string | null;
  model: string | null;
}

/** A run, and the time for which it had the session's agent, in epoch milliseconds. */
export interface RunSpan {
  receipt: Receipt;
  title: string;
  isChat: boolean;
  from: number;
  to: number;
  /** What the transcript has from that time. */
  exchanges: Exchange[];
}

/** A turn that only the transcript knows. */
export function turnOfExchange(exchange: Exchange, chat: RunSpan | undefined): TurnMetrics {
  const subagents = subagentsOf([exchange]);
  const last = [...exchange.subagents.values()].reduce((end, tally) => Math.max(end, tally.last), exchange.own.last);
  return {
    kind: chat ? "chat" : "outside",
    run: chat?.receipt.run ?? null,
    title: exchange.title,
    startedAt: new Date(exchange.at).toISOString(),
    model: exchange.own.model,
    ...lasting(last - exchange.at, addUp([ownOf([exchange]), ...subagents])),
    subagents,
  };
}

/** Stands for what is not known of a chat. How long it was open says nothing of how long the agent worked. */
export function turnOfUnreadChat(chat: RunSpan): TurnMetrics {
  return { kind: "chat", ...heading(chat), ...unknownFigures(), subagents: null };
}

/** A headless run: its receipt, with what the transcript or else the event log adds. */
export function turnOfRun(span: RunSpan, receiptOmitsSubagents: boolean): TurnMetrics {
  const { receipt, exchanges, from, to } = span;
  const subagents = exchanges.length > 0 ? subagentsOf(exchanges) : null;
  const { own, delegated } = subagents ? { own: ownOf(exchanges), delegated: subagents } : logged(receipt.run);
  const figures = receiptOmitsSubagents
    ? addUp([withReceipt(own, receipt, (stated) => stated), ...delegated])
    : // Two counts of the same work, and each can miss some: a receipt, a subagent that outlives
      // its turn; a transcript, calls that the agent makes on the side.
      withReceipt(subagents ? addUp([own, ...subagents]) : own, receipt, Math.max);
  return { kind: "run", ...heading(span), ...lasting(Math.max(0, to - from), figures), subagents };
}

function heading({
  receipt,
  title,
  from,
  exchanges,
}: RunSpan): Pick<TurnMetrics, "run" | "title" | "startedAt" | "model"> {
  const model = receipt.model.observed ?? exchanges.at(-1)?.own.model ?? null;
  return { run: receipt.run, title, startedAt: new Date(from).toISOString(), model };
}

function withReceipt(figures: Figures, { usage }: Receipt, choose: (stated: number, read: number) => number): Figures {
  return {
    ...figures,
    usage: usageFrom((key) => {
      const [stated, read] = [usage[key], figures.usage[key]];
      return stated === null || read === null ? (stated ?? read) : choose(stated, read);
    }),
    atLeast: figures.atLeast.filter((figure) => !USAGE_KEYS.some((key) => key === figure && usage[key] !== null)),
  };
}

/** The calls in a run's event log, unless that has expired. Of a subagent, it tells only that there was one. */
function logged(run: string): { own: Figures; delegated: Figures[] } {
  const path = layout.run(run, "events");
  const calls = new Map<string, number>();
  let delegates = false;
  for (const event of readEvents(new Tail(path), { text: false })) {
    if (event.type !== "tool" || event.status !== "started") continue;
    calls.set(event.tool, (calls.get(event.tool) ?? 0) + 1);
    delegates ||= event.kind === "subagent";
  }
  return {
    own: { ...unknownFigures(), tools: existsSync(path) ? countCalls(calls) : null },
    delegated: delegates ? [unknownFigures()] : [],
  };
}

function ownOf(exchanges: readonly Exchange[]): Figures {
  return addUp(exchanges.flatMap(({ own, isWhole }) => partsOf(own, isWhole)));
}

function subagentsOf(exchanges: readonly Exchange[]): SubagentMetrics[] {
  const shares = new Map<Subagent, Tally[]>();
  for (const { subagents } of exchanges) {
    for (const [subagent, tally] of subagents) shares.set(subagent, [...(shares.get(subagent) ?? []), tally]);
  }
  return [...shares]
    .filter(([{ isWhole }, tallies]) => !isWhole || tallies.some(({ isEmpty }) => !isEmpty))
    .map(([{ id, name, isWhole }, tallies]) => ({
      id,
      name,
      model: tallies.at(-1)?.model ?? null,
      ...addUp(tallies.flatMap((tally) => partsOf(tally, isWhole))),
    }));
}

function partsOf(tally: Tally, isWhole: boolean): Figures[] {
  if (isWhole) return [tally.figures];
  return tally.isEmpty ? [unknownFigures()] : [tally.figures, unknownFigures()];
}

/** Subagents work within their turn, so their time is not added to it. */
function lasting(durationMs: number, figures: Figures): Figures {
  return { ...figures, durationMs, atLeast: figures.atLeast.filter((figure) => figure !== "durationMs") };
}
