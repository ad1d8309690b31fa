// lit-html puts every value into the page as text, so none of them can become markup.
import { html, type TemplateResult } from "lit-html";
import { printable } from "../../../core/printable.ts";

const TONES = {
  good: ["landed", "completed", "proven", "unbroken", "ready"],
  busy: ["running", "landing", "changed"],
  quiet: ["empty", "skipped", "cancelled", "unproved", "queued"],
};

/** A state, an outcome or a verdict. Its colour only repeats the word. */
export function badge(word: string, tone?: string): TemplateResult {
  const usual = Object.entries(TONES).find(([, words]) => words.includes(word))?.[0] ?? "bad";
  return html`<span class="badge ${tone ?? usual}">${word.replace("_", " ")}</span>`;
}

/** A session's id stands for its newest run. */
export function runLink(run: string | null | undefined, title: string): TemplateResult {
  if (!run) return html`<span class="title">${printable(title)}</span>`;
  return html`<a class="title" href="#${run}" aria-current=${location.hash === `#${run}`}>${printable(title)}</a>`;
}

/** errand's sentences mark commands and names with backticks. */
export function prose(text: string): unknown[] {
  return printable(text)
    .split(/`([^`]+)`/)
    .map((piece, at) => (at % 2 === 1 ? html`<code>${piece}</code>` : piece));
}

/** Small print, with a dot between the facts that are known. */
export function facts(...all: (string | null | undefined | false)[]): TemplateResult {
  return html`<p class="facts">${prose(all.filter((fact) => fact && fact !== "-").join(" · "))}</p>`;
}

export function nameOf(folder: string): string {
  return folder.split(/[/\\]/).at(-1) ?? folder;
}
