import { configFile, getSetting, isSecret, resetConfig, setSetting, showConfig } from "../../api/config.ts";
import { Failure } from "../../core/failure.ts";
import { counted } from "../../core/printable.ts";
import { importAgyPi } from "../../features/agy-pi/config.ts";
import type { Json } from "./options.ts";
import { readSecret } from "./secret.ts";
import type { Terminal } from "./terminal.ts";

const WORDS_AFTER = new Map([
  ["get", 1],
  ["set", 2],
  ["unset", 1],
  ["reset", 0],
  ["path", 0],
]);

export async function configCommand(terminal: Terminal, words: string[], { json }: Json): Promise<void> {
  const { out, err } = terminal;
  const [verb, key = "", value] = words;
  for (const notice of await importAgyPi()) err.line(`errand: ${notice}`, "yellow");
  const plain = (setting: unknown): string =>
    typeof setting === "string" ? setting : setting === null ? "" : JSON.stringify(setting);
  const print = (result: unknown): void => (json ? out.json(result) : out.line(plain(result)));
  if (verb === undefined) {
    if (json) out.json(showConfig());
    else out.table(Object.entries(showConfig()).map(([name, setting]) => [name, plain(setting)]));
  } else if (WORDS_AFTER.get(verb) !== words.length - 1) {
    throw new Failure("usage", `"config ${verb}" with ${counted(words.length - 1, "argument")} is not a command.`, {
      remedy:
        "Use `get KEY`, `set KEY VALUE`, `unset KEY`, `reset` or `path`, with quotes around a value that has spaces.",
    });
  } else if (verb === "get") {
    print(getSetting(key));
  } else if (verb === "path") {
    print(configFile());
  } else if (verb === "reset") {
    const backup = resetConfig();
    if (backup) err.line(`errand: the old config is now ${backup}`);
    if (json) out.json(showConfig());
  } else {
    const variable = await setSetting(key, value === "-" && isSecret(key) ? await readSecret(terminal) : value);
    if (variable) err.warn(`${variable} is set, and outranks this setting.`);
    if (json) out.json(showConfig());
  }
}
