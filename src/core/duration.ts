import { Failure } from "./failure.ts";

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?) *(ms|[smhd]) */g;

/** Milliseconds in `90s`, `1h30m` or a bare number of seconds; undefined for anything else. */
export function readDuration(text: string): number | undefined {
  const spelled = text.trim().toLowerCase();
  const whole = /^\d+(\.\d+)?$/.test(spelled) ? `${spelled}s` : spelled;
  if (whole === "" || whole.replace(PART, "") !== "") return undefined;
  let total = 0;
  for (const [, amount, unit = ""] of whole.matchAll(PART)) total += Number(amount) * (UNITS[unit] ?? 0);
  return Number.isSafeInteger(Math.round(total)) ? Math.round(total) : undefined;
}

/** Like `readDuration`, for a value that a user gave as `source`. */
export function parseDuration(text: string, source: string): number {
  const ms = readDuration(text);
  if (ms !== undefined) return ms;
  throw new Failure("usage", `${source} is "${text}", which is not a duration.`, {
    remedy: "Write it like 90s, 10m, 1h30m or 7d. A bare number is seconds.",
  });
}

/** A moment given as epoch seconds or an ISO time. */
export function parseMoment(text: string, source: string): Date {
  const spelled = text.trim();
  // Eleven digits at most: thirteen would be milliseconds, a deadline some 50,000 years away.
  if (/^\d{1,11}(\.\d+)?$/.test(spelled)) return new Date(Number(spelled) * 1000);
  const moment = new Date(spelled);
  const [, day] = /^(\d{4}-\d\d-\d\d)[T ]\d\d:\d\d/.exec(spelled) ?? [];
  // `Date` would take 30 February for a day in March.
  if (day && new Date(day).toJSON()?.startsWith(day) && !Number.isNaN(moment.getTime())) return moment;
  throw new Failure("usage", `${source} is "${text}", which is not a time.`, {
    remedy: "Give epoch seconds, or an ISO time such as 2027-01-31T18:00:00Z.",
  });
}

/** A length of time for people, in its two largest units. */
export function formatDuration(ms: number): string {
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes}m${seconds % 60}s`;
  const hours = Math.floor(minutes / 60);
  return hours < 24 ? `${hours}h${minutes % 60}m` : `${Math.floor(hours / 24)}d${hours % 24}h`;
}

/** A duration that config has already accepted. */
export function milliseconds(value: string | number): number {
  return readDuration(String(value)) ?? 0;
}
