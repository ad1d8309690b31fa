import { type Command, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../../core/duration.ts";

// The options that several commands share.

export const RUN = "a run's id or a unique start of it, a session's name, or `last`";

export interface Json {
  json?: boolean | undefined;
}

export const timeout = (description = "stop after this long (default: 30m)"): Option =>
  new Option("--timeout <duration>", description).argParser((value) => parseDuration(value, "--timeout"));

export const reporting = (target: Command): Command =>
  target
    .addOption(new Option("--json", "print the receipt").conflicts("events"))
    .option("--events", "print events as JSON lines, and the receipt last")
    .option("-q, --quiet", "print no progress");

/** Gives a command the options that name a gateway. */
export function reaching(command: Command): Command {
  return command
    .option("--base <url>", "the gateway (default: ERRAND_BASE, else that of the last login)")
    .option("--token <token>", "its token; ERRAND_TOKEN keeps that out of argv (default: the login's)");
}

/** One value for each use of an option, so that it never swallows the prompt. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(value: string): number {
  if (/^[1-9]\d{0,14}$/.test(value)) return Number(value);
  throw new InvalidArgumentError("It must be a whole number above 0.");
}
