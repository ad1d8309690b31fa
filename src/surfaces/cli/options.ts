import { type Command, InvalidArgumentError, Option } from "commander";
import { parseDuration, parseMoment } from "../../core/duration.ts";
import { POSTURES } from "../../core/permissions.ts";

// The options that several commands share.

export const RUN = "a run's id, a unique start of it, or `last`";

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

export const tasking = (target: Command): Command =>
  target
    .option("-C, --cwd <dir>", "the workspace (default: this folder)")
    .option("--add-dir <dir>", "another folder for the workspace; repeatable", collect)
    .option("--attach <file>", "a text file or image to send along; repeatable", collect)
    .option("--file <packet>", "read the prompt from this file")
    .addOption(timeout())
    .option("--deadline <time>", "stop at this time: epoch seconds or ISO", (value) => parseMoment(value, "--deadline"))
    .option("--max-tokens <n>", "stop past this many input and output tokens", wholeNumber)
    .option("--effort <level>", "how hard the model thinks");

export const choosing = (target: Command): Command =>
  tasking(target)
    .option("--model <name>", "see `errand models`")
    .option("--schema <file>", "a JSON Schema that the answer must pass")
    .option("-s, --session <name>", "continue this session, or start it under this name")
    .option("--conversation <id>", "continue a conversation by the agent's own id")
    .option("--context", "first tell the agent of the workspace, the session, memory and the web")
    .option("--agent-sandbox", "turn on the agent's own sandbox for commands")
    .option("-d, --detach", "print the run's id and leave it running");

export const working = (target: Command): Command =>
  target
    .addOption(
      new Option("--posture <posture>", "what the agent may do (default: config `posture`, else edit)").choices(
        POSTURES,
      ),
    )
    .option("--allow-command <start>", "under edit, a command that starts so may run; repeatable", collect)
    .option("--sandbox", "the OS confines writes to the workspace")
    .option("--check <command>", "run this afterwards, and fail unless it passes; repeatable", collect)
    .option("--fix <n>", "send failed checks back to the agent, up to this many times", (value) =>
      value === "0" ? 0 : wholeNumber(value),
    );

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
