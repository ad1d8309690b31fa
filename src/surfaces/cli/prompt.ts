import { Failure } from "../../core/failure.ts";
import { LARGEST_PROMPT, promptTooLong } from "../../core/prompt.ts";
import { absolute } from "../../system/paths.ts";
import { decodeUserText, readUserFile } from "../../system/user-text.ts";
import type { Terminal } from "./terminal.ts";

/** A prompt from an argument, a file or stdin. It is empty if a terminal gave none. */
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
