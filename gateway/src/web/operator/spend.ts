import { Hono } from "hono";
import { html } from "hono/html";
import { csvOf } from "../../core/csv.ts";
import type { Unit } from "../../database/schema.ts";
import { amountOf } from "../../store/budgets.ts";
import { type Group, type Spend, spendOf } from "../../store/spend.ts";
import { type Content, card, emptyState, type Html, meter, table } from "../components.ts";
import type { Env, PageServices } from "../context.ts";
import { page } from "../layout.ts";
import { chargeText } from "../run-parts.ts";
import { anyOf, filterForm, filterOf } from "./filters.ts";

const PATH = "/operator/spend";
const FIELDS = ["user", "agent", "month", "unit"];
const COLUMNS = ["month", "user", "agent", "runs", "tokens", "usd"];
const TITLES: Record<Group, string> = { user: "person", agent: "agent", month: "month" };
const MOST_BARS = 12;
/** Without it, Excel takes UTF-8 for the machine's own encoding. */
const BYTE_ORDER_MARK = "\uFEFF";

export function spendPages({ db }: PageServices): Hono<Env> {
  return new Hono<Env>()
    .get("/spend", async (context) => {
      const filter = filterOf(context, FIELDS);
      const unit = filter.unit === "usd" ? "usd" : "tokens";
      const by = (...groups: Group[]): Promise<Spend[]> => spendOf(db, { ...filter, by: groups });
      const [lines, [total], everyMonth] = await Promise.all([
        spendOf(db, filter),
        by(),
        spendOf(db, { by: ["month"] }),
      ]);
      const months = everyMonth.map(({ month = "" }) => month);
      const charts = await Promise.all(
        (["user", "agent", "month"] as const).map(async (group) => barChart(await by(group), group, unit, filter)),
      );
      const lead =
        total &&
        html`<b>${chargeText(total)}</b> in ${total.runs.toLocaleString("en")} ${total.runs === 1 ? "run" : "runs"}.`;
      const action = html`<a class="button" href="${PATH}.csv?${new URLSearchParams(filter)}">Download CSV</a>`;
      return page(context, { title: "Spend", lead, action }, [
        await filterForm(db, context, filter, [
          ["month", "Month", anyOf("All months", [...new Set(months.concat(filter.month ?? []))])],
          [
            "unit",
            "Charts in",
            [
              ["tokens", "Tokens"],
              ["usd", "Dollars"],
            ],
          ],
        ]),
        lines.length === 0
          ? emptyState("Nothing has been spent.")
          : [html`<div class="cards charts">${charts}</div>`, spendTable(lines)],
        html`<small>Months are in UTC. A run counts once it has ended. Dollars count only runs whose agent had prices.</small>`,
      ]);
    })
    .get("/spend.csv", async (context) =>
      context.body(BYTE_ORDER_MARK + csvOf(await spendOf(db, filterOf(context, FIELDS)), COLUMNS), 200, {
        "content-type": "text/csv; charset=utf-8",
        "content-disposition": 'attachment; filename="spend.csv"',
      }),
    );
}

/** The largest, or the latest months. Each bar's label narrows the page to it. */
function barChart(lines: Spend[], group: Group, unit: Unit, filter: Record<string, string>): Html {
  const size = (line: Spend): number => line[unit] ?? 0;
  const shown = (group === "month" ? lines : lines.toSorted((a, b) => size(b) - size(a))).slice(0, MOST_BARS);
  const largest = Math.max(...shown.map(size)) || 1;
  const bars = shown.map((line) => {
    const query = new URLSearchParams({ ...filter, [group]: line[group] ?? "" });
    return html`<li><a href="${PATH}?${query}">${line[group]}</a><small>${amountIn(line, unit)}</small>${meter(size(line) / largest, "good")}</li>`;
  });
  const rest = lines.length - shown.length;
  return card(`${unit === "usd" ? "Dollars" : "Tokens"} by ${TITLES[group]}`, [
    html`<ol class="bars">${bars}</ol>`,
    rest > 0 && html`<small>The table has ${rest} more.</small>`,
  ]);
}

function spendTable(lines: Spend[]): Html {
  const rows = lines.map((line) => {
    const { month, user = "", agent = "", runs } = line;
    const link = html`<a href="/operator/runs?${new URLSearchParams({ user, agent })}">${user}</a>`;
    return [
      link,
      agent,
      html`<time>${month}</time>`,
      runs.toLocaleString("en"),
      amountIn(line, "tokens"),
      amountIn(line, "usd"),
    ];
  });
  return table(["Person", "Agent", "Month", "#Runs", "#Tokens", "#Dollars"], rows);
}

function amountIn(line: Spend, unit: Unit): Content {
  const amount = line[unit];
  if (amount === null) return "–";
  return unit === "usd" ? amountOf(amount, unit) : amount.toLocaleString("en");
}
