import { loadConfig } from "../../config/config.ts";
import { secretsIn } from "../../config/media.ts";
import { printable } from "../../core/printable.ts";

export type Mask = (text: string) => string;

// A key that was pasted into a message is in no variable, and memory would keep it for good.
const KNOWN_SHAPES =
  /\b(AIza[\w-]{30,}|sk-[\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|xox[abprs]-[\w-]{10,}|AKIA[A-Z\d]{16})|-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(-----END [A-Z ]*-----|$)|(?<=:\/\/[^\s/:@]{1,100}:)[^\s/@]{1,200}(?=@)/gs;

/** Hides secrets. Mask a text before cutting it, since half a key is no longer recognised. */
export function masking(): Mask {
  // Not the whole config, in which GEMINI_API_KEY would stand in for the stored key.
  const secrets = secretsIn(loadConfig());
  return (text) => secrets.hide(printable(text)).replace(KNOWN_SHAPES, "[redacted]");
}
