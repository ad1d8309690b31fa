import { type Fields, fields, list, parseJson, records, text, texts } from "../../core/json.ts";

/**
 * Where the agents that ask before they send `rawInput` put a call's arguments, by the name that each gives itself.
 * In any other agent these fields may hold the model's own description, which says nothing of what will run.
 */
const ARGUMENTS = new Map<unknown, (update: Fields) => unknown>([
  ["gemini-cli", ({ kind, title }) => (kind === "execute" ? { command: title } : undefined)],
  [
    "Kimi Code CLI",
    ({ status, content }) =>
      status === "pending" || status === "in_progress"
        ? parseJson(text(fields(records(content)[0]?.content).text) ?? "")
        : undefined,
  ],
]);

/** A report of a tool call from the agent of this name, with its arguments as `rawInput`. */
export function withInput(update: Fields, agent: unknown): Fields {
  return { ...update, rawInput: update.rawInput ?? ARGUMENTS.get(agent)?.(update) };
}

/** A call's command line. The protocol does not say how to give it, so it may also be an argv. */
export function commandIn({ command, args, env }: Fields): string | undefined {
  // With variables of the model's choosing, the line does not say what will run.
  if (Object.keys(env ?? {}).length > 0) return undefined;
  if (!Array.isArray(command) && list(args).length === 0) return text(command);
  const given = [command, list(args)].flat();
  const argv = texts(given);
  if (argv.length !== given.length) return undefined;
  const [program = "", flag = "", script] = argv;
  if (argv.length === 3 && /^(\/(usr\/)?bin\/)?(ba|z)?sh$/.test(program) && /^-l?c$/.test(flag)) return script;
  return argv.map((word) => (/^[\w.,:=/@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

/** Every folder that a call says its command may start in. Each agent has its own name for that, and opencode has three. */
export function foldersIn(input: Fields): string[] {
  return texts(Object.entries(input).flatMap(([name, value]) => (/dir|cwd|folder/i.test(name) ? value : [])));
}
