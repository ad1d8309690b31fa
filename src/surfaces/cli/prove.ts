import { type ProveOptions, prove } from "../../api/prove.ts";
import { EXIT_CODES } from "../../core/outcome.ts";
import { type ProofRun, RUN_NAMES } from "../../core/proof.ts";
import { markdownOf } from "../../features/prove/markdown.ts";
import type { Json } from "./options.ts";
import { printProof } from "./summary.ts";
import type { Terminal } from "./terminal.ts";

export async function proveCommand(
  terminal: Terminal,
  reference: string | undefined,
  options: ProveOptions & Json & { markdown?: boolean },
): Promise<number> {
  const { out, err } = terminal;
  const { json, markdown, ...rest } = options;
  const proof = await prove(reference, { ...rest, ...watching(terminal) });
  if (json) out.json(proof);
  else if (markdown) out.write(markdownOf(proof));
  else {
    printProof(out, proof, true);
    for (const warning of proof.warnings) err.warn(warning);
  }
  return proof.passed ? 0 : EXIT_CODES.check_failed;
}

/** Shows a proof's progress on a terminal. The first signal stops it, so that it can tidy up. */
export function watching({ err }: Terminal): Pick<ProveOptions, "signal" | "onRun"> {
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(name, () => stop.abort());
  const onRun = (name: ProofRun["name"]): void =>
    void (err.isTerminal && err.line(`errand: testing ${RUN_NAMES[name].toLowerCase()}`, "dim"));
  return { signal: stop.signal, onRun };
}
