import { startRun } from "../../api/run.ts";
import { EXIT_CODES, isOver } from "../../core/outcome.ts";
import type { RunRequest } from "../../core/request.ts";
import type { FullRequest } from "../../run/request.ts";
import { followRun, type Reporting, report } from "./follow.ts";
import { readInput, readSchema } from "./prompt.ts";
import { Signals } from "./signals.ts";
import type { Terminal } from "./terminal.ts";

export interface RunOptions
  extends Omit<RunRequest, "prompt" | "schema">,
    Pick<Reporting, "json" | "events" | "quiet"> {
  file?: string;
  schema?: string;
  detach?: boolean;
  context?: boolean;
  base?: string;
  token?: string;
}

/** `run` and `ask`. */
export async function startCommand(
  terminal: Terminal,
  argument: string | undefined,
  options: RunOptions,
): Promise<number> {
  const { file, schema, detach, json, events, quiet, context, base, token, ...fields } = options;
  const request: FullRequest = {
    ...fields,
    schema: schema === undefined ? undefined : await readSchema(schema, fields),
    ...(await readInput(terminal, argument, file, options)),
    attended: terminal.isInteractive && !detach,
    context: context ? {} : undefined,
    gateway: { base, token },
  };
  // From here on a signal must not kill this process before the run's id is out.
  const signals = new Signals();
  const handle = await startRun(request, { signal: signals.interrupted });
  const receipt = await handle.receipt();
  // First of all output, so that a caller which is cut off can still find its run.
  if (!quiet) terminal.err.line(`errand: run ${handle.id} (${receipt.agent.id}, ${receipt.posture.name})`, "dim");

  if (!quiet && receipt.queuedBehind)
    terminal.err.line(
      `errand: it is queued behind run ${receipt.queuedBehind}, which is still at work in this session.`,
      "dim",
    );
  if (!detach || signals.interrupted.aborted) {
    const following = { json, events, quiet, signals, owns: true, structured: request.schema !== undefined };
    const code = await followRun(terminal, handle, following);
    if (context) (await import("../../features/context/context.ts")).rememberRun(request, await handle.receipt());
    return code;
  }
  const neverStarted = isOver(receipt.outcome) && receipt.command.length === 0 && !receipt.gateway?.run;
  if (neverStarted) await report(terminal, receipt, { json, events });
  else if (json || events) await report(terminal, receipt, { json, events, quiet: true });
  else terminal.out.line(handle.id);
  if (!quiet && !neverStarted) for (const warning of receipt.warnings) terminal.err.warn(warning);
  return neverStarted ? EXIT_CODES[receipt.outcome] : 0;
}
