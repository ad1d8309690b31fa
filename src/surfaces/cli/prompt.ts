import { fstatSync } from "node:fs";
import { Failure } from "../../core/failure.ts";
import { isFields } from "../../core/json.ts";
import { printable } from "../../core/printable.ts";
import { LARGEST_PROMPT } from "../../core/prompt.ts";
import { deadlineOf } from "../../run/deadline.ts";
import type { FullRequest } from "../../run/request.ts";
import { absolute } from "../../system/paths.ts";
import { readUserInput, readUserStream } from "../../system/user-input.ts";
import { decodeUserText, LARGEST_SETTINGS, parseUserJson } from "../../system/user-text.ts";
import type { Terminal } from "./terminal.ts";

const UNREAD = "The input on stdin was not read. Add `--attach -` to send it along.";

type Limits = Pick<FullRequest, "timeoutMs" | "deadline">;

/** A run's prompt and its attachments, of which one may be stdin. It warns of piped input that nothing reads. */
export async function readInput(
  terminal: Terminal,
  argument: string | undefined,
  file: string | undefined,
  options: Limits & Pick<FullRequest, "attachments">,
): Promise<Pick<FullRequest, "prompt" | "attachments" | "piped" | "warnings">> {
  const named = options.attachments ?? [];
  const promptIsPiped = (file ?? argument ?? "-") === "-";
  if (!named.includes("-")) {
    const isRead = promptIsPiped || [file, ...named].some((path) => /^\/dev\/(stdin|fd\/0)$/.test(path ?? ""));
    const warnings = !isRead && hasPipedInput() ? [UNREAD] : undefined;
    return { prompt: await readPrompt(terminal, argument, file, options), warnings };
  }
  if (promptIsPiped) {
    throw new Failure("usage", "stdin cannot be both the prompt and an attachment.", {
      remedy: "Give the prompt as an argument, or with --file.",
    });
  }
  const prompt = await readPrompt(terminal, argument, file, options);
  const { input } = terminal;
  const bytes = await readUserStream(input, "The input", LARGEST_PROMPT, {
    deadline: input.isTTY ? undefined : deadlineOf(options),
  });
  // A program's output may hold a stray byte, and cannot be saved again as a file can.
  const piped = printable(bytes.toString());
  const warnings = piped.trim()
    ? undefined
    : ["The piped input was empty. If a command prints to stderr, put 2>&1 before the pipe."];
  return { prompt, attachments: named.filter((path) => path !== "-"), piped, warnings };
}

/** It cannot be peeked at, since a shell's loop may be reading the same pipe. A socket is what programs give any child. */
function hasPipedInput(): boolean {
  const stats = process.platform === "win32" ? undefined : fstatSync(0);
  return Boolean(stats && (stats.isFIFO() || (stats.isFile() && stats.size > 0)));
}

/** A prompt from an argument, a file or stdin. It is empty if a terminal gave none. A pipe gets as long as `limits` give the run. */
export async function readPrompt(
  terminal: Terminal,
  argument: string | undefined,
  file: string | undefined,
  limits: Limits,
): Promise<string> {
  if (file !== undefined && argument !== undefined) {
    throw new Failure("usage", "There are two prompts: an argument and --file.", {
      remedy: "Give one, or send the file with --attach.",
    });
  }
  if (file !== undefined && file !== "-") {
    const bytes = await readUserInput(absolute(file), "The prompt file", LARGEST_PROMPT, {
      deadline: deadlineOf(limits),
    });
    return decodeUserText(bytes, `The prompt file ${file}`);
  }
  if (argument !== undefined && argument !== "-") return argument;
  // Not before: opening stdin takes a few milliseconds.
  const { input } = terminal;
  if (argument === undefined && file === undefined && input.isTTY) return "";
  const subject = "The prompt on stdin";
  const deadline = input.isTTY ? undefined : deadlineOf(limits);
  return decodeUserText(await readUserStream(input, subject, LARGEST_PROMPT, { deadline }), subject);
}

/** The JSON Schema in the file that `--schema` names. */
export async function readSchema(file: string, limits: Limits): Promise<Record<string, unknown>> {
  const [path, role] = [absolute(file), "The schema file"];
  const bytes = await readUserInput(path, role, LARGEST_SETTINGS, { deadline: deadlineOf(limits) });
  const schema = parseUserJson(decodeUserText(bytes, `${role} ${path}`), `${role} ${path}`);
  if (isFields(schema)) return schema;
  throw new Failure("usage", `${role} ${file} does not hold a JSON object.`, {
    remedy: 'Write a JSON Schema, such as {"type": "object"}.',
  });
}
