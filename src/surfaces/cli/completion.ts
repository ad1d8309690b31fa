import type { Command, Option } from "commander";
import { listAgents } from "../../api/agents.ts";
import { CONFIG_KEYS, choicesOf } from "../../api/config.ts";
import { recentIds } from "../../api/runs.ts";
import { printable } from "../../core/printable.ts";
import { HOSTS } from "../../features/setup/hosts.ts";

/** Each asks errand itself, so none goes stale. Where errand offers nothing, the shell completes files. */
export const SCRIPTS = {
  bash: `_errand() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do COMPREPLY+=("$(printf %q "$word")"); done < <(errand __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _errand errand`,
  zsh: `#compdef errand
_errand() {
  local -a offered=(\${(f)"$(errand __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#offered )); then compadd -a offered; else _files; fi
}
compdef _errand errand`,
  fish: `function __errand_offers
  set -l current (commandline -ct)
  errand __complete -- (commandline -opc)[2..] "$current" 2>/dev/null; or __fish_complete_path $current
end
complete -c errand -f -a '(__errand_offers)'`,
};

/** What could stand for the last of `words`, which is the one being typed. */
export async function completions(program: Command, words: readonly string[]): Promise<string[]> {
  const typed = words.at(-1) ?? "";
  const given: string[] = [];
  let command = program;
  let awaited: Option | undefined;
  for (const word of words.slice(0, -1)) {
    const inner = given.length === 0 && !awaited && command.commands.find((each) => each.name() === word);
    if (inner) command = inner;
    else if (!awaited && !word.startsWith("-")) given.push(word);
    awaited = awaited
      ? undefined
      : command.options.find(({ required, long, short }) => required && (word === long || word === short));
  }
  const help = command.createHelp();
  const argument = command.registeredArguments[given.length];
  const offered = awaited
    ? (awaited.argChoices ?? (await valuesOf(awaited.name())))
    : typed.startsWith("-")
      ? help.visibleOptions(command).flatMap(({ long }) => long ?? [])
      : command.name() === "config"
        ? configWords(given)
        : [
            ...help.visibleCommands(command).map((each) => each.name()),
            ...(argument?.argChoices ?? (await valuesOf(argument?.name()))),
          ];
  return offered.filter((word) => word.startsWith(typed) && word === printable(word) && !word.includes("\n"));
}

async function valuesOf(noun: string | undefined): Promise<string[]> {
  if (noun === "agent" || noun === "provider" || noun === "fallback" || noun === "reviewer")
    return (await listAgents()).flatMap(({ id, installed }) => (installed ? id : []));
  if (noun === "run" || noun === "session") return ["last", ...recentIds(noun)];
  return noun === "host" ? Object.keys(HOSTS) : [];
}

function configWords([verb, key, value]: readonly string[]): string[] {
  if (verb === undefined) return ["get", "set", "unset", "reset", "path"];
  if (key === undefined) return ["get", "set", "unset"].includes(verb) ? CONFIG_KEYS : [];
  return verb === "set" && value === undefined ? choicesOf(key) : [];
}
