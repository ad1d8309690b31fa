import { readArguments } from "../../api/delegation/parameters.ts";
import { problemOf } from "../../core/failure.ts";
import type { RunHandle } from "../../core/handle.ts";
import type { Fields } from "../../core/json.ts";
import { play } from "../../features/media/player.ts";
import { type Caller, startSpeech } from "../../features/media/requests.ts";
import { MEDIA_TOOLS } from "../../features/media/tools.ts";
import { attend, type Reporting } from "./attend.ts";
import { readPrompt } from "./run.ts";
import { Signals } from "./signals.ts";
import type { Terminal } from "./terminal.ts";

export type ToolName = keyof typeof MEDIA_TOOLS;

interface Options extends Reporting {
  timeout?: number;
  context?: boolean;
}

export async function toolCommand(terminal: Terminal, name: ToolName, options: Options & Fields): Promise<number> {
  const { json, quiet, timeout, context, ...given } = options;
  const { parameters, start, makesImage } = MEDIA_TOOLS[name];
  const checked = readArguments(parameters, given);
  const launch = (caller: Caller): Promise<RunHandle> => start(checked, caller);
  return (await follow(terminal, launch, { json, quiet, timeout, context, files: makesImage })).code;
}

export async function speakCommand(
  terminal: Terminal,
  argument: string | undefined,
  { output, voice, ...options }: Options & { output?: string; voice?: string },
): Promise<number> {
  const words = await readPrompt(terminal, argument, undefined);
  const launch = (caller: Caller): Promise<RunHandle> => startSpeech({ words, output, voice }, caller);
  const { code, handle, signals } = await follow(terminal, launch, { ...options, files: true });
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
  launch: (caller: Caller) => Promise<RunHandle>,
  { timeout, context, ...reporting }: Options,
): Promise<{ code: number; handle: RunHandle; signals: Signals }> {
  const told = context ? (await import("../../features/context/context.ts")).contextOfOneRun() : undefined;
  const signals = new Signals();
  const handle = await launch({
    folder: process.cwd(),
    request: { timeoutMs: timeout },
    context: { signal: signals.interrupted, background: told?.background },
  });
  const { agent, posture } = await handle.receipt();
  if (!reporting.quiet) terminal.err.line(`errand: run ${handle.id} (${agent.id}, ${posture.name})`, "dim");
  const code = await attend(terminal, handle, { ...reporting, signals, owns: true });
  told?.remember(await handle.receipt());
  return { code, handle, signals };
}
