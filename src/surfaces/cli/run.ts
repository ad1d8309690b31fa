import { startWith } from "../../api/run.ts";
import { Failure } from "../../core/failure.ts";
import { isFields } from "../../core/json.ts";
import { EXIT_CODES, isOver } from "../../core/outcome.ts";
import { LARGEST_PROMPT, promptTooLong } from "../../core/prompt.ts";
import type { RunRequest } from "../../core/request.ts";
import { absolute } from "../../system/paths.ts";
import { decodeUserText, readUserFile, readUserJson } from "../../system/user-text.ts";
import { attend, type Reporting, report } from "./attend.ts";
import { Signals } from "./signals.ts";
import type { Terminal } from "./terminal.ts";

type Passed = Pick<
  RunRequest,
  | "agent"
  | "posture"
  | "model"
  | "effort"
  | "cwd"
  | "deadline"
  | "maxTokens"
  | "session"
  | "conversation"
  | "worktree"
  | "sandbox"
  | "fix"
  | "agentSandbox"
>;

export interface RunOptions extends Passed, Reporting {
  allowCommand?: string[];
  addDir?: string[];
  attach?: string[];
  check?: string[];
  file?: string;
  timeout?: number;
  schema?: string;
  detach?: boolean;
  context?: boolean;
  base?: string;
  token?: string;
}

export async function runCommand(
  terminal: Terminal,
  argument: string | undefined,
  options: RunOptions,
): Promise<number> {
  const { detach, json, events, quiet, context, base, token, ...rest } = options;
  const request = { ...(await requestOf(terminal, argument, rest)), attended: terminal.isInteractive && !detach };
  const told = context ? (await import("../../features/context/context.ts")).contextOfOneRun() : undefined;
  // From here on a signal must not kill this process before the run's id is out.
  const signals = new Signals();
  const handle = await startWith(request, {
    signal: signals.interrupted,
    background: told?.background,
    gateway: { base, token },
  });
  const receipt = await handle.receipt();
  // First of all output, so that a caller which is cut off can still find its run.
  if (!quiet) terminal.err.line(`errand: run ${handle.id} (${receipt.agent.id}, ${receipt.posture.name})`, "dim");

  if (!detach || signals.interrupted.aborted) {
    const code = await attend(terminal, handle, {
      json,
      events,
      quiet,
      signals,
      owns: true,
      structured: request.schema !== undefined,
    });
    told?.remember(await handle.receipt());
    return code;
  }
  const neverStarted = isOver(receipt.outcome) && receipt.command.length === 0 && !receipt.gateway?.run;
  if (neverStarted) await report(terminal, receipt, { json, events });
  else if (json || events) await report(terminal, receipt, { json, events, quiet: true });
  else terminal.out.line(handle.id);
  if (!quiet && !neverStarted) for (const warning of receipt.warnings) terminal.err.warn(warning);
  return neverStarted ? EXIT_CODES[receipt.outcome] : 0;
}

export async function requestOf(
  terminal: Terminal,
  argument: string | undefined,
  options: Omit<RunOptions, keyof Reporting | "detach" | "context">,
): Promise<RunRequest> {
  const { allowCommand, addDir, attach, check, file, timeout, schema, ...passed } = options;
  return {
    ...passed,
    allowCommands: allowCommand,
    addDirs: addDir,
    attachments: attach,
    checks: check,
    timeoutMs: timeout,
    schema: schema === undefined ? undefined : readSchema(schema),
    prompt: await readPrompt(terminal, argument, file),
  };
}

export async function readPrompt(
  terminal: Terminal,
  argument: string | undefined,
  file: string | undefined,
): Promise<string> {
  if (file !== undefined && argument !== undefined) {
    throw new Failure("usage", "There are two prompts: an argument and --file.", {
      remedy: "Give one, or send the file with --attach.",
    });
  }
  if (file !== undefined && file !== "-") {
    return decodeUserText(readUserFile(absolute(file), "The prompt file", LARGEST_PROMPT), `The prompt file ${file}`);
  }
  if (argument !== undefined && argument !== "-") return argument;
  // Not before: opening stdin takes a few milliseconds.
  const { input } = terminal;
  if (argument === undefined && file === undefined && input.isTTY) return "";
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of input) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > LARGEST_PROMPT) throw promptTooLong();
  }
  return decodeUserText(Buffer.concat(chunks), "The prompt on stdin");
}

function readSchema(path: string): Record<string, unknown> {
  const schema = readUserJson(absolute(path), "The schema file");
  if (isFields(schema)) return schema;
  throw new Failure("usage", `The schema file ${path} does not hold a JSON object.`, {
    remedy: 'Write a JSON Schema, such as {"type": "object"}.',
  });
}
