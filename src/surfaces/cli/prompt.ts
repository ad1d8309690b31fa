import { Failure } from "../../core/failure.ts";
import { isFields } from "../../core/json.ts";
import { LARGEST_PROMPT } from "../../core/prompt.ts";
import { deadlineOf } from "../../run/deadline.ts";
import type { FullRequest } from "../../run/request.ts";
import { absolute } from "../../system/paths.ts";
import { readUserInput, readUserStream } from "../../system/user-input.ts";
import { decodeUserText, LARGEST_SETTINGS, parseUserJson } from "../../system/user-text.ts";
import type { Terminal } from "./terminal.ts";

type Limits = Pick<FullRequest, "timeoutMs" | "deadline">;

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
