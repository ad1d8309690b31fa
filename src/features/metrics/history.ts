import { messageOf } from "../../core/failure.ts";
import { oneLine } from "../../core/printable.ts";
import type { Secrets } from "../../core/secrets.ts";
import type { Entry, Transcripts } from "../../drivers/transcript.ts";
import type { Sources } from "./sources.ts";
import { Tally } from "./tally.ts";

/** A prompt in a transcript, and the work from there to the next. */
export interface Exchange {
  at: number;
  title: string;
  own: Tally;
  subagents: Map<Subagent, Tally>;
  /** False if a part of its transcript could not be read. */
  isWhole: boolean;
}

export interface Subagent {
  id: string;
  name: string | null;
  /** False if its transcript, or a part of it, could not be read. */
  isWhole: boolean;
}

/** What an agent charged for some exchanges together, and for how many output tokens. */
export interface Bill {
  exchanges: Exchange[];
  costUsd: number;
  output: number;
}

/** Subagents by id, each with the exchange that started it, where the transcript says. */
type Family = Map<string, { subagent: Subagent; origin: Exchange | undefined }>;

/** A session's conversations as their transcripts tell them. It keeps counts and ids, and of the text only titles. */
export class History {
  readonly exchanges: Exchange[] = [];
  readonly bills: Bill[] = [];
  readonly warnings: string[] = [];
  /** The conversations whose transcripts were read to the end. */
  readonly known = new Set<string>();
  readonly #sources: Sources;
  readonly #transcripts: Transcripts;
  readonly #secrets: Secrets;
  // Agents copy records: into a fork, into a subagent's file, and again into the same one. The first copy counts.
  readonly #prompts = new Map<string, Exchange>();
  readonly #replies = new Map<string, Tally>();
  readonly #calls = new Set<string>();

  constructor(sources: Sources, transcripts: Transcripts, secrets: Secrets) {
    this.#sources = sources;
    this.#transcripts = transcripts;
    this.#secrets = secrets;
  }

  async add(conversation: string): Promise<void> {
    const family: Family = new Map();
    const exchanges = await this.#readParent(conversation, family);
    if (exchanges.length === 0) return;
    const files = this.#sources.subagentFiles(conversation);
    for (const id of files.keys()) if (!family.has(id)) family.set(id, member(id, null, undefined));
    // The map grows while it is walked, as subagents turn out to have their own.
    for (const [id, { subagent, origin }] of family) {
      if (id === conversation) continue;
      const take = (entry: Entry): void => {
        if (entry.type === "bill") return;
        // By time and not by origin: a subagent can work on in later turns, whose receipts then count it.
        const exchange = exchanges.findLast(({ at }) => at <= entry.at) ?? origin;
        if (!exchange) return;
        if (entry.type === "prompt") subagent.name ??= this.#title(entry.text);
        const tally = exchange.subagents.get(subagent) ?? new Tally();
        exchange.subagents.set(subagent, tally);
        this.#count(entry, tally, exchange, family);
      };
      subagent.isWhole = await this.#read(id, take, files.get(id));
      if (!subagent.isWhole && origin && !origin.subagents.has(subagent)) origin.subagents.set(subagent, new Tally());
    }
  }

  async #readParent(conversation: string, family: Family): Promise<Exchange[]> {
    const exchanges: Exchange[] = [];
    let current: Exchange | undefined;
    let billed = { costUsd: 0, output: 0, exchanges: 0 };
    const isWhole = await this.#read(conversation, (entry) => {
      if (entry.type === "bill") {
        const { costUsd, output } = entry;
        const since = { costUsd: costUsd - billed.costUsd, output: output - billed.output };
        this.bills.push({ ...since, exchanges: exchanges.slice(billed.exchanges) });
        billed = { costUsd, output, exchanges: exchanges.length };
        return;
      }
      if (entry.type === "prompt") {
        current = this.#prompts.get(entry.id);
        if (current) return;
        const title = this.#title(entry.text);
        current = { at: entry.at, title, own: new Tally(), subagents: new Map(), isWhole: true };
        this.#prompts.set(entry.id, current);
        exchanges.push(current);
      }
      if (current) this.#count(entry, current.own, current, family);
    });
    if (isWhole) this.known.add(conversation);
    for (const exchange of exchanges) {
      exchange.isWhole = isWhole;
      this.exchanges.push(exchange);
    }
    return exchanges;
  }

  #count(entry: Exclude<Entry, { type: "bill" }>, tally: Tally, exchange: Exchange, family: Family): void {
    if (entry.type === "reply") {
      if ((this.#replies.get(entry.id) ?? tally) !== tally) return;
      this.#replies.set(entry.id, tally);
      tally.reply(entry.id, entry.usage);
      tally.model = entry.model ?? tally.model;
    } else if (entry.type === "tool") {
      if (this.#calls.has(entry.id)) return;
      this.#calls.add(entry.id);
      tally.call(entry.name);
    } else if (entry.type === "subagent" && !family.has(entry.id)) {
      family.set(entry.id, member(entry.id, entry.name === undefined ? null : this.#title(entry.name), exchange));
    }
    tally.saw(entry.at);
  }

  async #read(conversation: string, take: (entry: Entry) => void, file?: string): Promise<boolean> {
    const read = this.#transcripts.reader(conversation);
    try {
      await this.#sources.read(conversation, (record) => read(record).forEach(take), file);
      return true;
    } catch (error) {
      this.warnings.push(`The transcript of ${this.#title(conversation)} cannot be read. ${messageOf(error)}`);
      return false;
    }
  }

  #title(text: string): string {
    // Copied, because a slice would keep the whole prompt in memory.
    return Buffer.from(oneLine(this.#secrets.hide(text), 200)).toString();
  }
}

function member(
  id: string,
  name: string | null,
  origin: Exchange | undefined,
): { subagent: Subagent; origin: Exchange | undefined } {
  return { subagent: { id, name, isWhole: true }, origin };
}
