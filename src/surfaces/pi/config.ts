import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { AGY_PI_KEYS, choicesOf, isSecret, resetSettings, setSetting, showConfig } from "../../api/config.ts";
import { Failure } from "../../core/failure.ts";
import { importAgyPi } from "../../features/agy-pi/config.ts";
import { type Host, tell } from "./host.ts";
import { keyCommand } from "./key.ts";

const VERBS = ["get", "set", "unset", "reset"];

export async function configCommand(host: Host, words: string, context: ExtensionContext): Promise<void> {
  for (const notice of await importAgyPi()) tell(context, notice, "warning");
  const [, verb = "", typed = "", rest = ""] = /^(\S*)\s*(\S*)\s*(.*)$/s.exec(words) ?? [];
  // No shell has taken the quotes off.
  const value = rest.replace(/^(["'])(.*)\1$/s, "$2");
  if (verb === "") return tell(context, described(AGY_PI_KEYS));
  if (verb === "reset" && !typed) {
    await resetSettings(AGY_PI_KEYS.filter((key) => !isSecret(key)));
    return tell(context, "These settings are back at their defaults. API keys were kept.");
  }
  const key = AGY_PI_KEYS.find((name) => name.toLowerCase() === typed.toLowerCase());
  const takesValue = verb === "set" && !isSecret(key ?? "");
  const remedy = `The keys are ${AGY_PI_KEYS.join(", ")}.`;
  const takesKey = VERBS.slice(0, 3).includes(verb);
  if (takesKey && typed && !key) {
    // Only a plain word is repeated, since anything else may be an API key in the wrong place.
    const which = /^[a-z]{1,20}$/i.test(typed) ? `"${typed}"` : "of that name";
    throw new Failure("usage", `/agy:config has no key ${which}.`, { remedy });
  }
  if (!key || !takesKey || (verb !== "set" && value) || (takesValue && !value)) {
    throw new Failure("usage", "That is not `get KEY`, `set KEY VALUE`, `unset KEY` or `reset`.", { remedy });
  }
  if (verb === "set" && isSecret(key)) return keyCommand(host, key, value, context);
  const variable = verb === "get" ? undefined : await setSetting(key, value || undefined);
  tell(context, `${described([key])}${variable ? `\n${variable} is set, and outranks this setting.` : ""}`);
}

/** pi replaces all of the arguments with the item that is chosen. */
export function completeConfig(typed: string): AutocompleteItem[] | null {
  const words = typed.trimStart().split(/\s+/);
  const [verb = "", key = ""] = words;
  const start = (words.pop() ?? "").toLowerCase();
  const options =
    [VERBS, verb === "reset" ? [] : AGY_PI_KEYS, verb === "set" ? choicesOf(key) : []][words.length] ?? [];
  // A word that is whole is not offered, or Enter would choose it again instead of running the command.
  const matches = options.filter((option) => option.toLowerCase().startsWith(start) && option.length > start.length);
  return matches.length > 0 ? matches.map((label) => ({ label, value: [...words, label].join(" ") })) : null;
}

function described(keys: readonly string[]): string {
  const config = showConfig();
  return keys.map((key) => `${key} = ${config[key] ?? "(not set)"}`).join("\n");
}
