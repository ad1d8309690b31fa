import { CommanderError } from "commander";
import { type FailureCode, type Problem, problemOf } from "../../core/failure.ts";
import { EXIT_CODES } from "../../core/outcome.ts";
import { printableJson } from "../../core/printable.ts";
import { verdictOf } from "../../core/settle.ts";
import { explainDenial } from "../../system/host.ts";
import { programOf } from "./program.ts";
import { Terminal } from "./terminal.ts";

const WRONG_USAGE: FailureCode[] = ["usage", "bad_config", "not_found", "no_terminal"];

/** Runs the command line. This is the one place that turns an error into output and an exit code. */
export async function main(args: string[]): Promise<void> {
  const terminal = new Terminal(process);
  process.on("exit", () => {
    if (!terminal.out.failure) return;
    terminal.err.line(
      `errand: the result could not be written: ${terminal.out.failure.message}. \`errand show\` has any receipt.`,
    );
    process.exitCode ||= 1;
  });
  try {
    const exit = (code: number): void => {
      process.exitCode = code;
    };
    if (args[0] === "--skill") exit(await (await import("./skill.ts")).skillCommand(args));
    else await programOf(terminal, exit).parseAsync(args.length > 0 ? args : ["start"], { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    const problem = error instanceof CommanderError ? usageProblem(error, args) : problemOf(explainDenial(error));
    // Looked for by hand, because the error may be that the arguments could not be parsed.
    const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
    if (options.includes("--json") || options.includes("--events"))
      terminal.out.write(`${printableJson({ error: problem })}\n`);
    terminal.err.problem(problem);
    process.exitCode = WRONG_USAGE.includes(problem.code) ? 2 : EXIT_CODES[verdictOf(problem).outcome];
  }
}

function usageProblem({ code, message }: CommanderError, [command = ""]: string[]): Problem {
  const help =
    code === "commander.unknownCommand" || command.startsWith("-") ? "errand --help" : `errand ${command} --help`;
  const takesPrompt = ["run", "ask", "tell"].includes(command);
  const hints: Record<string, string> = {
    "commander.unknownOption": "A prompt that starts with a dash goes after `--`. ",
    "commander.excessArguments": "Put quotes around the whole prompt. ",
  };
  return {
    code: "usage",
    message: code === "commander.help" ? "A command is missing." : message.replace(/^error: /, "").replace("\n", " "),
    remedy: `${(takesPrompt && hints[code]) || ""}See \`${help}\`.`,
  };
}
