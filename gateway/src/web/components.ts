import type { Problem } from "errand";
import { html } from "hono/html";

export type Html = ReturnType<typeof html>;
/** Whatever `html` takes. Text is escaped, and a false value is left out. */
export type Content = Html | string | number | false | null | undefined | Content[];

export type Tone = "good" | "bad" | "warn" | "plain";

const CLOCK = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" });

export function card(title: Content, body: Content): Html {
  return html`<section class="card"><h2>${title}</h2>${body}</section>`;
}

/** With no rows, `empty` stands in for it. A heading that starts with # is over numbers. */
export function table(headings: string[], rows: Content[][], empty: Content = ""): Html {
  if (rows.length === 0) return emptyState(empty);
  const kind = (column: number): string => (headings[column]?.startsWith("#") ? "number" : "");
  const labels = headings.map((heading) => heading.replace("#", ""));
  return html`<div class="card table"><table>
    <thead><tr>${labels.map((label, column) => (label ? html`<th class="${kind(column)}">${label}</th>` : html`<td></td>`))}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${row.map((cell, column) => html`<td class="${kind(column)}" data-label="${labels[column]}">${cell}</td>`)}</tr>`)}</tbody>
  </table></div>`;
}

export function emptyState(text: Content): Html {
  return html`<p class="empty">${text}</p>`;
}

/** Names and values. One without a value is left out. */
export function definitionList(entries: Record<string, Content>): Html {
  const known = Object.entries(entries).filter(([, value]) => value || value === 0);
  return html`<dl>${known.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

export function badge(text: string, tone: Tone = "plain"): Html {
  return html`<span class="badge ${tone}">${text}</span>`;
}

/** A bar that is filled to `share`, from 0 to 1. */
export function meter(share: number, tone: Tone): Html {
  return html`<svg class="meter ${tone}" height="6" aria-hidden="true"><rect class="track" width="100%" height="6"/><rect width="${percent(share)}" height="6"/></svg>`;
}

export function percent(share: number): string {
  return `${(share * 100).toFixed(2)}%`;
}

export function alert(problem: Problem | null | undefined): Content {
  return (
    problem && html`<p class="notice bad" role="alert"><b>${problem.message}</b> ${withInlineCode(problem.remedy)}</p>`
  );
}

/** Text whose `commands` are set as code. */
export function withInlineCode(text: string): Content {
  return text.split("`").map((piece, index) => (index % 2 ? html`<code>${piece}</code>` : piece));
}

export function time(moment: Date | string): Html {
  const date = new Date(moment);
  return html`<time datetime="${date.toISOString()}">${CLOCK.format(date)} UTC</time>`;
}

/** Quoted for a shell, since people paste the commands that the pages show. */
export function shellWord(word: string): string {
  return /^[\p{L}\p{N}._:/-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
