import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import type { KeyId } from "@earendil-works/pi-tui";
import { printable } from "../../../core/printable.ts";
import type { Draft } from "../../../features/voice/dictation.ts";
import type { Host } from "../host.ts";
import { showOverlay } from "../overlay.ts";

type Choice = "send" | "cancel" | "edit" | "again";

const CHOICES: [KeyId, Choice][] = [
  ["enter", "send"],
  ["escape", "cancel"],
  ["ctrl+c", "cancel"],
  ["e", "edit"],
  ["shift+e", "edit"],
  ["f12", "again"],
];

/** Lets the person read and edit a draft. Resolves to the one to send, or to what they want instead. */
export async function review(host: Host, context: ExtensionContext, draft: Draft): Promise<Draft | "cancel" | "again"> {
  const choice = await choose(host, context, draft);
  if (choice !== "edit") return choice === "send" ? draft : choice;
  const prompt = (await context.ui.editor("Edit the plan", draft.prompt))?.trim();
  const isChanged = prompt && prompt !== draft.prompt;
  return review(host, context, isChanged ? { ...draft, prompt, origin: { edited: true } } : draft);
}

function choose(host: Host, context: ExtensionContext, draft: Draft): Promise<Choice> {
  return showOverlay<Choice>(host, context, ({ theme, close }) => ({
    title: "Dictation",
    hint: "Enter sends · Esc cancels · E edits · F12 records again",
    lines: () => sections(draft, theme),
    onInput(data) {
      const choice = CHOICES.find(([key]) => host.tui.matchesKey(data, key));
      if (choice) close(choice[1]);
    },
  }));
}

function sections({ typed, spoken, prompt, origin }: Draft, theme: Theme): string[] {
  const section = (heading: string, text: string): string[] => [
    theme.fg("accent", printable(heading)),
    // A tab has no fixed width, and would push the frame out of line.
    ...printable(text).replaceAll("\t", "  ").split(/\r?\n/),
  ];
  const heard = [...(typed ? [...section("Typed", typed), ""] : []), ...section("Transcript", spoken), ""];
  if ("problem" in origin)
    return [...heard, theme.fg("warning", printable(origin.problem)), "", ...section("Your own words", prompt)];
  return [...heard, ...section("planner" in origin ? `Plan by ${origin.planner}` : "Plan, as you edited it", prompt)];
}
