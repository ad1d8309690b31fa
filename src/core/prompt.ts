import { Failure } from "./failure.ts";

export const LARGEST_PROMPT = 8 * 2 ** 20;

export function promptTooLong(): Failure {
  return new Failure("usage", `The prompt is over ${LARGEST_PROMPT / 2 ** 20} MB.`, {
    remedy: "Put the material in files in the workspace, and name them in a shorter prompt.",
  });
}

export function checkPrompt(prompt: string): void {
  if (Buffer.byteLength(prompt) > LARGEST_PROMPT) throw promptTooLong();
  if (prompt.trim() !== "") return;
  throw new Failure("usage", "The prompt is empty.", {
    remedy: "Give the task as the prompt. It can be an argument, come on stdin, or be read with --file.",
  });
}
