import { html } from "hono/html";
import type { Database, Unit } from "../database/schema.ts";
import { amountOf, boundsOf } from "../store/budgets.ts";
import type { CheckedBudget } from "../store/shortfalls.ts";
import { type DailyUse, dailyUse } from "../store/usage.ts";
import { leftBadge } from "./budget-status.ts";
import { type Html, percent, time } from "./components.ts";

const DAY_MS = 86_400_000;
const RECENT_DAYS = 30;
/** In pixels. Widths are percentages, so the chart stretches and its text does not. */
const [TOP, BASE] = [22, 162];

const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", timeZone: "UTC" });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** `value` is null for a day that is still to come. */
type Bar = { day: Date; value: number | null };

/** A budget's status, over its chart: each day's use for a daily one, the running total for a monthly one. */
export async function budgetChart(db: Database, budget: CheckedBudget, title: string): Promise<Html> {
  const { unit, period, amount, spent, reserved, resetsAt } = budget;
  const days = period === "day" ? recentDays() : daysBetween(...boundsOf("month"));
  const daily = barsOf(days, await dailyUse(db, days[0] ?? new Date(), budget), unit);
  let total = 0;
  const bars = daily.map(({ day, value }) => {
    total += value ?? 0;
    return { day, value: period === "day" || value === null ? value : total };
  });
  return html`<section class="card">
    <div class="standing">
      <div><h2>${title}</h2><p><b>${amountOf(spent, unit).replace(" tokens", "")}</b> of ${amountOf(amount, unit)} ${period === "day" ? "today" : "this month"}</p></div>
      <div>${leftBadge(budget)}<small>${reserved > 0 && `${amountOf(reserved, unit)} reserved · `}resets ${time(resetsAt)}</small></div>
    </div>
    ${chart(bars, unit, period === "day" ? "Use on each day" : "Running total for the month", amount)}
  </section>`;
}

/** The tokens of each recent day, of one user or of everyone. */
export async function recentChart(db: Database, title: string, of: { userId?: string }): Promise<Html> {
  const days = recentDays();
  const use = await dailyUse(db, days[0] ?? new Date(), of);
  const sum = (key: Unit | "runs"): number => [...use.values()].reduce((total, day) => total + day[key], 0);
  return html`<section class="card">
    <div class="standing">
      <div><h2>${title}</h2><p><b>${sum("tokens").toLocaleString("en")}</b> tokens in ${RECENT_DAYS} days</p></div>
      <div><small>${sum("runs").toLocaleString("en")} ${sum("runs") === 1 ? "run" : "runs"}${sum("usd") > 0 && ` · ${amountOf(sum("usd"), "usd")} where agents have prices`}</small></div>
    </div>
    ${chart(barsOf(days, use, "tokens"), "tokens", "Use on each day")}
  </section>`;
}

function chart(bars: Bar[], unit: Unit, caption: string, limit?: number): Html {
  const highest = Math.max(...bars.map(({ value }) => value ?? 0));
  const scale = roundUp(Math.max(highest, limit ?? 0) || (unit === "usd" ? 1 : 1000));
  const y = (value: number): number => Math.round(BASE - (value / scale) * (BASE - TOP));
  const x = (place: number): string => percent(place / bars.length);
  const rule = (value: number, kind: string): Html =>
    html`<line class="${kind}" x2="100%" y1="${y(value) + 0.5}" y2="${y(value) + 0.5}"/>`;
  const axis = [0, scale / 2, scale].map(
    (value) =>
      html`${rule(value, "grid")}<text x="-8" y="${y(value) + 4}" text-anchor="end">${unit === "usd" && "$"}${COMPACT.format(value)}</text>`,
  );
  const columns = bars.map(({ day, value }, index) => {
    const height = Math.max(2, BASE - y(value ?? 0));
    return [
      value
        ? html`<rect class="${limit !== undefined && value >= limit ? "over" : "bar"}" x="${x(index + 0.16)}" width="${x(0.68)}" y="${BASE - height}" height="${height}" rx="2"><title>${DAY.format(day)}: ${amountOf(value, unit)}</title></rect>`
        : "",
      index % 7 === 1 &&
        html`<text x="${x(index + 0.5)}" y="${BASE + 20}" text-anchor="middle">${DAY.format(day)}</text>`,
    ];
  });
  const summary = `${caption}. The highest is ${amountOf(highest, unit)}.`;
  return html`<figure>
    <svg class="chart" height="${BASE + 26}" role="img" aria-label="${summary}">
      ${axis}${columns}
      ${limit !== undefined && html`${rule(limit, "limit")}<text class="limit" y="${y(limit) - 7}">Budget: ${amountOf(limit, unit)}</text>`}
    </svg>
    <figcaption>${caption}, in UTC</figcaption>
  </figure>`;
}

function barsOf(days: Date[], use: DailyUse, unit: Unit): Bar[] {
  return days.map((day) => ({
    day,
    value: day > new Date() ? null : (use.get(day.toISOString().slice(0, 10))?.[unit] ?? 0),
  }));
}

function recentDays(): Date[] {
  const [, end] = boundsOf("day");
  return daysBetween(new Date(Number(end) - RECENT_DAYS * DAY_MS), end);
}

function daysBetween(start: Date, end: Date): Date[] {
  const length = (Number(end) - Number(start)) / DAY_MS;
  return Array.from({ length }, (_, index) => new Date(Number(start) + index * DAY_MS));
}

/** To a number whose half is round too. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return ([1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].find((step) => step * power >= value) ?? 10) * power;
}
