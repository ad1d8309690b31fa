import { once } from "node:events";
import { Failure } from "../../core/failure.ts";
import { isYes, type Terminal } from "./terminal.ts";

/** Asks the person at the terminal, and throws unless they say yes. `remedy` is for a no. */
export async function confirm(
  { input, err, isInteractive }: Terminal,
  question: string,
  remedy: string,
): Promise<true> {
  if (!isInteractive)
    throw new Failure("no_terminal", "This needs a yes.", { remedy: "Run it on a terminal, or add --yes." });
  err.write(`${question} [y/N] `);
  const [answer] = await Promise.race([once(input, "data"), once(input, "end")]);
  input.pause();
  if (isYes(answer)) return true;
  throw new Failure("cancelled", "Nothing was changed.", { remedy });
}
