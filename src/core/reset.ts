import { readDuration } from "./duration.ts";

const LEAD = "(?:resets?|try again|retry)";
const AMOUNT = String.raw`[\d.]{1,20} ?(?:ms|s|sec(?:ond)?s?|m|min(?:ute)?s?|h|hours?|d|days?)(?![a-z])`;
const WAIT = new RegExp(`${LEAD} (?:in|after) ~?((?:${AMOUNT},? ?(?:and )?)+)`, "i");
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const DAY = String.raw`(${MONTHS.join("|")}) (\d\d?)(?:st|nd|rd|th)?,?(?: (\d{4}))?,?(?: at)? `;
const CLOCK = new RegExp(String.raw`${LEAD}(?: at)? (?:${DAY})?(\d\d?)(?::(\d\d))?\s?([ap])m\b`, "i");

/** When a message says that a quota comes back, in epoch milliseconds: "in 2h 5m", "in ~42 min" or "at 3:05 PM". */
export function resetIn(message: string, now: number): number | undefined {
  const spelled = WAIT.exec(message)?.[1] ?? "";
  const wait = readDuration(spelled.replace(/,|and/gi, "").replace(/(ms|[a-z])[a-z]*/gi, "$1"));
  return wait === undefined ? clockTimeIn(message, now) : now + wait;
}

/** Agents write these in the machine's own time zone, and leave out the day or the year if it is the next such. */
function clockTimeIn(message: string, now: number): number | undefined {
  const [, month, day, year, hour, minute = 0, half] = CLOCK.exec(message.toLowerCase()) ?? [];
  if (!hour) return undefined;
  const time = new Date(now);
  if (month) time.setFullYear(Number(year ?? time.getFullYear()), MONTHS.indexOf(month), Number(day));
  time.setHours((Number(hour) % 12) + (half === "p" ? 12 : 0), Number(minute), 0, 0);
  // The seconds are cut off, so the minute that is running has not passed.
  if (!year && time.getTime() + 60_000 <= now) {
    if (month) time.setFullYear(time.getFullYear() + 1);
    else time.setDate(time.getDate() + 1);
  }
  return time.getTime();
}
