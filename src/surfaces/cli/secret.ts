import { createInterface } from "node:readline/promises";
import { Failure } from "../../core/failure.ts";
import { readUserStream } from "../../system/user-input.ts";
import { LARGEST_SETTINGS } from "../../system/user-text.ts";
import type { Terminal } from "./terminal.ts";

/** Reads a key from stdin, so that it is in no argv and no shell history. A terminal does not show it. */
export async function readSecret({ input, err }: Terminal): Promise<string> {
  if (!input.isTTY) return String(await readUserStream(input, "The key on stdin", LARGEST_SETTINGS, {}));
  // With no output, nothing is echoed.
  const lines = createInterface({ input, terminal: true });
  err.write("Key (hidden): ");
  return new Promise<string>((resolve, reject) => {
    lines.once("line", resolve);
    lines.once("close", () => reject(new Failure("cancelled", "No key was stored.", { remedy: "Run it again." })));
  }).finally(() => {
    lines.close();
    err.line();
  });
}
