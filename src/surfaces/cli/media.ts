import { startRun } from "../../api/run.ts";
import { problemOf } from "../../core/failure.ts";
import type { RunHandle } from "../../core/handle.ts";
import type { Fields } from "../../core/json.ts";
import { readArguments } from "../../core/parameters.ts";
import { play } from "../../features/media/player.ts";
import { speechRequest } from "../../features/media/requests.ts";
import { MEDIA_TOOLS } from "../../features/media/tools.ts";
import type { FullRequest } from "../../run/request.ts";
import { followRun, type Reporting } from "./follow.ts";
import { readPrompt } from "./prompt.ts";
import { Signals } from "./signals.ts";
import type { Terminal } from "./terminal.ts";

export type ToolName = keyof typeof MEDIA_TOOLS;

interface Options extends Reporting {
  timeout?: number;
  context?: boolean;
}

export async function toolCommand(terminal: Terminal, name: ToolName, options: Options & Fields): Promise<number> {
  const { json, quiet, timeout, context, ...given } = options;
  const { parameters, request, makesImage } = MEDIA_TOOLS[name];
  const built = await request(readArguments(parameters, given), {});
  return (await follow(terminal, built, { json, quiet, timeout, context, files: makesImage })).code;
}

export async function speakCommand(
  terminal: Terminal,
  argument: string | undefined,
  { output, voice, ...options }: Options & { output?: string; voice?: string },
): Promise<number> {
  const words = await readPrompt(terminal, argument, undefined, { timeoutMs: options.timeout });
  const built = await speechRequest({ words, output, voice }, {});
  const { code, handle, signals } = await follow(terminal, built, { ...options, files: true });
  const [sound] = (await handle.receipt()).artifacts;
  if (!sound || output !== undefined) return code;
  try {
    await play(sound, signals.interrupted);
    return code;
  } catch (error) {
    // Not thrown: the receipt is on stdout already, and must stay the only thing there.
    terminal.err.problem(problemOf(error));
    return 1;
  }
}

async function follow(
  terminal: Terminal,
  built: FullRequest,
  { timeout, context, ...reporting }: Options,
): Promise<{ code: number; handle: RunHandle; signals: Signals }> {
  const request = { ...built, timeoutMs: timeout, context: context ? {} : undefined };
  const signals = new Signals();
  const handle = await startRun(request, { signal: signals.interrupted });
  const { agent, posture } = await handle.receipt();
  if (!reporting.quiet) terminal.err.line(`errand: run ${handle.id} (${agent.id}, ${posture.name})`, "dim");
  const code = await followRun(terminal, handle, { ...reporting, signals, owns: true });
  if (context) (await import("../../features/context/context.ts")).rememberRun(request, await handle.receipt());
  return { code, handle, signals };
}
