import { Failure } from "../../core/failure.ts";
import { clearMemory, readMemory } from "../../features/context/context.ts";
import type { Json } from "./options.ts";
import type { Terminal } from "./terminal.ts";

export async function memoryCommand({ out, err }: Terminal, verb: string | undefined, { json }: Json): Promise<void> {
  if (verb !== undefined && verb !== "clear") {
    throw new Failure("usage", `"memory ${verb}" is not a command.`, {
      remedy: "Use `errand memory` to read it, or `errand memory clear`.",
    });
  }
  if (verb) await clearMemory(".");
  const memory = readMemory(".");
  if (json) out.json(memory);
  else if (verb) err.line("errand: this project's memory is cleared.");
  else if (memory.facts.length === 0)
    err.line("errand: nothing is remembered here yet. Runs with --context add to it.");
  else for (const fact of memory.facts) out.line(fact);
}
