import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { InvalidArgumentError } from "commander";
import { wrongUsage } from "../core/refusal.ts";

/** Reads a password or a key from stdin, so that it is in no argv. A terminal does not show it. */
export async function readSecret(label: string): Promise<string> {
  const secret = process.stdin.isTTY ? await prompt(label) : (await text(process.stdin)).replace(/\r?\n$/, "");
  if (secret) return secret;
  throw wrongUsage(`${label} was not given.`, "Type it when asked, or pipe it to stdin.");
}

async function prompt(label: string): Promise<string> {
  // With no output, nothing is echoed.
  const lines = createInterface({ input: process.stdin, terminal: true });
  lines.on("SIGINT", () => process.exit(130));
  process.stderr.write(`${label} (hidden): `);
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  process.stderr.write("\n");
  return value ?? "";
}

export function readTextFile(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw wrongUsage(
      `${path} cannot be read as UTF-8 text: ${(error as Error).message}`,
      "Check the path, and save it as UTF-8.",
    );
  }
}

export function number(value: string): number {
  if (/^\d+(\.\d+)?$/.test(value.trim())) return Number(value);
  throw new InvalidArgumentError("It must be a number in digits, such as 20000 or 2.5.");
}

export function wholeNumber(least: number): (value: string) => number {
  return (value) => {
    if (Number.isInteger(number(value)) && Number(value) >= least) return Number(value);
    throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
  };
}

/** An address without a path, as cookies and redirects need it. */
export function origin(value: string): string {
  const url = URL.parse(value);
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url.origin;
  throw new InvalidArgumentError("It must be like https://gateway.example.com, with no path.");
}
