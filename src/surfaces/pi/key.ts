import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { getSetting, setGeminiKey, setSetting } from "../../api/config.ts";
import { importAgyPi } from "../../features/agy-pi/config.ts";
import { type Host, tell } from "./host.ts";
import { showOverlay } from "./overlay.ts";
import { errandCommand } from "./wording.ts";

/** Stores the secret setting `name`: the value that was `given`, or else one that is entered without being shown. */
export async function keyCommand(host: Host, name: string, given: string, context: ExtensionContext): Promise<void> {
  for (const notice of await importAgyPi()) tell(context, notice, "warning");
  const title = name === "geminiApiKey" ? "Gemini API key" : "Speech server's key";
  const current = (): string => String(getSetting(name) ?? "none");
  if (!given && context.mode !== "tui")
    return tell(
      context,
      `${title}: ${current()}. To change it, run \`${errandCommand()} config set ${name} -\` in a terminal.`,
    );
  const key = given || (await enter(host, context, title, current()));
  if (!key) return tell(context, "The key is unchanged.");
  const variable = await (name === "geminiApiKey" ? setGeminiKey(key) : setSetting(name, key));
  if (variable) tell(context, `The key was saved, but ${variable} is set, and outranks it.`, "warning");
  else if (given)
    tell(
      context,
      `${title} saved: ${current()}. The editor's history shows it until pi quits: leave it out next time, to enter it unseen.`,
    );
  else tell(context, `${title} saved: ${current()}`);
}

function enter(host: Host, context: ExtensionContext, title: string, current: string): Promise<string | undefined> {
  return showOverlay<string | undefined>(host, context, ({ theme, close }) => {
    // It edits and takes pastes, and is never drawn.
    const input = new host.tui.Input();
    input.onSubmit = (value) => close(value.trim());
    input.onEscape = () => close(undefined);
    return {
      title,
      lines: (width) => [
        `${theme.fg("muted", "Current:")} ${current}`,
        `${theme.fg("muted", "New:    ")} ${"•".repeat(Math.max(0, Math.min(input.getValue().length, width - 10)))}${theme.fg("accent", "▏")}`,
      ],
      hint: "Enter saves · Esc cancels",
      onInput: (data) => input.handleInput(data),
    };
  });
}
