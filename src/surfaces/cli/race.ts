import { startRace } from "../../api/race.ts";
import { describeDiff, sizeOfDiff } from "../../core/diff-size.ts";
import { EXIT_CODES, isOver } from "../../core/outcome.ts";
import type { Receipt } from "../../core/receipt.ts";
import { tokensOf } from "../../core/usage.ts";
import { finishRace, type RaceRequest } from "../../features/race/race.ts";
import { elapsedOf, styleOf } from "./format.ts";
import type { Json } from "./options.ts";
import { readInput } from "./prompt.ts";
import { Signals } from "./signals.ts";
import { type Row, styled, type Terminal } from "./terminal.ts";

type RaceOptions = Omit<RaceRequest, "agents" | "prompt"> & Json & { agent?: string[]; first?: boolean; file?: string };

/** Exits as the best run did. */
export async function raceCommand(
  terminal: Terminal,
  prompt: string | undefined,
  options: RaceOptions,
): Promise<number> {
  const { out, err } = terminal;
  const { agent: agents = [], first = false, json, file, ...fields } = options;
  const request = { ...fields, agents, ...(await readInput(terminal, prompt, file, fields)) };
  const signals = new Signals();
  const handles = await startRace(request, { signal: signals.interrupted });
  for (const [index, { id }] of handles.entries())
    err.line(`errand: run ${id} (${agents[index]}, in a worktree)`, "dim");
  signals.onInterrupt(() => {
    for (const handle of handles) void handle.cancel({ signal: signals.leaving });
  });
  const onFinish = ({ agent, outcome, error }: Receipt): void =>
    err.line(`errand: ${agent.id}: ${outcome}${error ? `: ${error.message}` : ""}`, "dim");
  const receipts = await finishRace(handles, { first, signal: signals.leaving, onFinish });

  const [best] = receipts;
  const hasProof = receipts.some(({ proof }) => proof);
  if (json) out.json(receipts);
  else
    out.table([
      styled("dim", ["RUN", "AGENT", "OUTCOME", ...(hasProof ? ["PROOF"] : []), "CHECKS", "DIFF", "TIME", "TOKENS"]),
      ...receipts.map((receipt) => rowOf(receipt, hasProof)),
    ]);
  if (best?.outcome === "completed")
    err.line(`Nothing was applied. Look: errand diff ${best.run}    Take it: errand apply ${best.run}`, "dim");
  return receipts.every(({ outcome }) => isOver(outcome)) ? EXIT_CODES[best?.outcome ?? "failed"] : EXIT_CODES.running;
}

function rowOf(receipt: Receipt, hasProof: boolean): Row {
  const { run, agent, outcome, checks, changes, usage } = receipt;
  return [
    run,
    agent.id,
    [outcome, styleOf(outcome)],
    ...(hasProof ? [receipt.proof?.verdict ?? "-"] : []),
    checks.length > 0 ? `${checks.filter(({ exitCode }) => exitCode === 0).length}/${checks.length}` : "-",
    describeDiff(changes && sizeOfDiff(changes)),
    elapsedOf(receipt),
    usage.output === null ? "-" : String(tokensOf(usage)),
  ];
}
