import type { Command } from "commander";
import { RUN, reaching, reporting, timeout, wholeNumber } from "./options.ts";
import { requesting } from "./request-options.ts";
import type { Terminal } from "./terminal.ts";

const RUN_OR_BATCH = `${RUN}; or a batch's id or branch`;

const EXAMPLES = `
Examples:
  Work in a private copy, and pass only if the tests prove it. Then take the change:
    errand run -a claude -w --test "npm test" --fix 2 "Fix the rounding"
    errand apply last
  Follow up in the same conversation:
    errand run -s last "Now add a test for negative amounts"
  Leave a long task running, and come back for its receipt:
    errand run -d --timeout 2h --file task.md
    errand wait last --json`;

/** Adds the commands that start a run and follow it. */
export function addRunCommands(program: Command, terminal: Terminal, exit: (code: number) => void): void {
  const starting = (command: Command): Command => {
    requesting(command)
      .optionsGroup("Prompt:")
      .option("--file <file>", "read the prompt from this file")
      .option("--context", "first tell the agent of the workspace, the session, memory and the web");
    reporting(command.optionsGroup("Output:")).option("-d, --detach", "print the run's id and leave it running");
    return reaching(command.optionsGroup("Gateway:")).optionsGroup("Help:").helpOption(true);
  };
  starting(program.command("run"))
    .description("hand a task to an agent")
    .argument("[prompt]", "the task; read from stdin if it is `-` or left out")
    .addHelpText("after", EXAMPLES)
    .action(async (prompt, options) => exit(await (await import("./run.ts")).startCommand(terminal, prompt, options)));
  starting(program.command("ask"))
    .description("ask an agent a question, read-only")
    .argument("<agent>", "its id, name or list number")
    .argument("[question]", "read from stdin if it is `-` or left out")
    .action(async (agent, question, options) =>
      exit(
        await (await import("./run.ts")).startCommand(terminal, question, { ...options, agent, posture: "readonly" }),
      ),
    );

  const runs = (): Promise<typeof import("./runs.ts")> => import("./runs.ts");
  program
    .command("runs")
    .description("list recent runs")
    .option("-n, --limit <n>", "how many", wholeNumber, 25)
    .option("--here", "only those in this repository or folder", false)
    .option("--json", "print an array")
    .action(async (options) => (await runs()).runsCommand(terminal, options));
  program
    .command("show")
    .description("show the receipt of a run or a batch")
    .argument("<run>", RUN_OR_BATCH)
    .option("--json", "print the receipt")
    .action(async (reference, options) => (await runs()).showCommand(terminal, reference, options));
  program
    .command("logs")
    .description("print a run's log")
    .argument("<run>", RUN)
    .option("-f, --follow", "go on until the run ends", false)
    .option("--json", "print the log as one JSON string")
    .action(async (reference, options) => (await runs()).logsCommand(terminal, reference, options));
  reporting(
    program
      .command("wait")
      .description("wait for runs or batches, and exit as they did")
      .argument("<run...>", RUN_OR_BATCH),
  )
    .addOption(timeout("stop waiting after this long, and exit 75"))
    .action(async (references, options) =>
      exit(await (await import("./wait.ts")).waitCommand(terminal, references, options)),
    );
  program
    .command("tell")
    .description("say something to an agent that is at work")
    .argument("<run>", RUN)
    .argument("[text]", "read from stdin if it is `-` or left out")
    .option("--json", "print when the agent gets it")
    .action(async (reference, text, options) => (await runs()).tellCommand(terminal, reference, text, options));
  program
    .command("cancel")
    .description("stop a run or a batch, and all that it started")
    .argument("<run>", RUN_OR_BATCH)
    .option("--json", "print the receipt")
    .action(async (reference, options) => (await runs()).cancelCommand(terminal, reference, options));
  for (const [name, description] of [
    ["approve", "allow what a run is waiting to do; needs a terminal"],
    ["deny", "refuse what a run is waiting to do"],
  ] as const) {
    program
      .command(name)
      .description(description)
      .argument("<run>", RUN)
      .argument("[approval]", "its number (default: the oldest)")
      .option("--json", "print the receipt so far")
      .action(async (reference, approval, options) =>
        (await runs()).decideCommand(terminal, reference, { ...options, approval, allowed: name === "approve" }),
      );
  }
}
