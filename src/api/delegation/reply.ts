import { Failure, type Problem } from "../../core/failure.ts";
import type { Fields } from "../../core/json.ts";
import { clip } from "../../core/printable.ts";

// codex cuts the middle out of a result at about 12 KB. This is for both forms together, as JSON, less
// room for the protocol's own fields.
const LARGEST = 9400;
/** The facts may crowd a long text down to this share of a reply, and no further. */
const SHARE_FOR_TEXT = 0.4;

/** What a model is told. Some hosts show it only `facts` and some only `text`, so each holds everything. */
export interface Reply {
  facts: Fields;
  text: string;
  isError: boolean;
}

/** Text that may be too long for one reply. Offsets count bytes of UTF-8. */
export interface Body {
  /** Its key among the facts. */
  name: string;
  size: number;
  read(start: number, end: number): Buffer;
  /** The sentence that tells the model how to get it from an offset on. */
  more(offset: number): string;
}

export function bodyOf(name: string, bytes: Buffer, more: Body["more"]): Body {
  return { name, size: bytes.length, read: (start, end) => bytes.subarray(start, end), more };
}

/** A reply with as many of the facts as fit. */
export function reply(facts: Fields, isError = false): Reply {
  return render(shortened(facts, LARGEST), isError);
}

export function refusal(error: Problem): Reply {
  return reply({ error: forModel(error) }, true);
}

/** The flags that the tools have too, and their names there. */
const PARAMETERS = new Map([
  ["timeout", "timeout_seconds"],
  ...["agent", "posture", "model", "effort", "session", "via", "fix"].map((name): [string, string] => [name, name]),
]);
// A command for the user to type is matched whole, so that the flags in it stay.
const FLAG = /`errand [^`]*`(?: with --[^.]*)?|(?<![\w-])--([a-z][\w-]*)/g;

/** A problem whose remedy names a tool's parameters in place of the command line's flags. */
export function forModel(problem: Problem): Problem {
  return {
    ...problem,
    remedy: withParameters(problem.remedy) || "Only the user can change that, on the command line.",
  };
}

/** The same for a warning of a denial. The command in it stays as the agent wrote it. */
export function adviceForModel(warning: string): string {
  const [, fact, advice] = /^(Denied: .*?\.) ((?:--allow-|With --|A readonly).*)$/s.exec(warning) ?? [];
  return advice ? `${fact} ${withParameters(advice)}`.trim() : warning;
}

/** Drops each sentence that names a flag which the tools lack. */
function withParameters(advice: string): string {
  const isUsable = (sentence: string): boolean =>
    [...sentence.matchAll(FLAG)].every(([, flag]) => !flag || PARAMETERS.has(flag));
  return advice
    .replace(/`errand run (--posture \w+)`/, "$1")
    .split(/(?<=\w\.|`\.) (?=[A-Z`]|--)/)
    .filter(isUsable)
    .join(" ")
    .replace(FLAG, (whole, flag) => (flag ? `\`${PARAMETERS.get(flag)}\`` : whole));
}

type ReplyOptions = { offset?: number; isError?: boolean; largest?: number };

/** A reply that ends in `body`: whole, or its start and end, or with an `offset`, the page from there. */
export function replyWith(facts: Fields, body: Body, options: ReplyOptions): Reply {
  const { offset, isError = false, largest = LARGEST } = options;
  if (offset !== undefined && offset > body.size) {
    const message = `The offset ${offset} is past the end of the ${body.name}, which has ${body.size} bytes.`;
    throw new Failure("usage", message, {
      remedy: "Use the next_offset of the last reply.",
    });
  }
  const kept = shortened(facts, largest * (1 - SHARE_FOR_TEXT));
  // Escapes can make a byte six times as long, so the fit is found by trial.
  for (let room = largest / 2; ; room = Math.floor(room * 0.9)) {
    const part = offset === undefined ? ends(body, room) : page(body, offset, room);
    const result = render({ ...kept, ...part }, isError, body.name);
    if (sizeOf(result) <= largest || room < 16) return result;
  }
}

function ends(body: Body, room: number): Fields {
  if (body.size <= room) return { [body.name]: textOf(body, 0, body.size) };
  const [cut, resume] = [boundary(body, room / 2), boundary(body, body.size - room / 2)];
  const gap = `\n\n[… ${resume - cut} bytes are left out. ${body.more(cut)} …]\n\n`;
  return {
    bytes: body.size,
    next_offset: cut,
    [body.name]: textOf(body, 0, cut) + gap + textOf(body, resume, body.size),
  };
}

function page(body: Body, offset: number, room: number): Fields {
  const [start, end] = [boundary(body, offset), boundary(body, offset + room)];
  const rest = end < body.size && { next_offset: end, next: body.more(end) };
  return { bytes: body.size, ...rest, [body.name]: textOf(body, start, end) };
}

/** The start of the character that holds this byte. */
function boundary(body: Body, offset: number): number {
  const at = Math.min(Math.floor(offset), body.size);
  const near = [...body.read(Math.max(0, at - 3), at + 1)].reverse();
  const back = near.findIndex((byte) => (byte & 0xc0) !== 0x80);
  return at === body.size ? at : at - Math.max(0, back);
}

function textOf(body: Body, start: number, end: number): string {
  return body.read(start, end).toString();
}

/** Cuts long lists, and then long strings, until the facts fit. A list that was cut gets a count beside it. */
function shortened(facts: Fields, limit: number): Fields {
  let kept = facts;
  for (let most = 256; most >= 1 && sizeOf(render(kept, false)) > limit; most /= 2) {
    const entries = Object.entries(facts).flatMap(([name, value]): [string, unknown][] =>
      Array.isArray(value) && value.length > most
        ? [
            [name, value.slice(0, most)],
            [`${name}_left_out`, value.length - most],
          ]
        : [[name, value]],
    );
    const cut = (_: string, value: unknown): unknown =>
      typeof value === "string" ? clip(value, 150 + most * 50) : value;
    kept = JSON.parse(JSON.stringify(Object.fromEntries(entries), cut));
  }
  return kept;
}

/** One fact on each line. The body comes last and as it is, so that nothing in it can pass for a fact above it. */
function render(facts: Fields, isError: boolean, bodyName = ""): Reply {
  const lines = Object.entries(facts).flatMap(([name, value]) => {
    if (value === undefined) return [];
    if (name === bodyName) return `${name}:\n${value}`;
    return `${name}: ${typeof value === "string" && !/\p{C}/u.test(value) ? value : JSON.stringify(value)}`;
  });
  return { facts, text: lines.join("\n"), isError };
}

function sizeOf(result: Reply): number {
  return Buffer.byteLength(JSON.stringify(result));
}
