import { type Command, InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../../core/duration.ts";
import { collect, wholeNumber } from "./options.ts";
import { requesting } from "./request-options.ts";
import type { Terminal } from "./terminal.ts";

const EXAMPLES = `
Each \`##\` section of a Markdown file is a task or, with none, each unticked list item.
Lines such as \`after: parser\`, \`agent: codex\`, \`test: CMD\` and \`may-edit: GLOB\` in a task set those.

Examples:
  See what would run, then leave it for the night:
    errand batch tasks.md --dry-run
    errand batch tasks.md -d -a claude --fallback codex
  In the morning, look, and retry what did not land:
    errand show errand/tasks
    errand batch tasks.md -a claude`;

/** Adds the commands for many runs at once. */
export function addBatchCommands(program: Command, terminal: Terminal, exit: (code: number) => void): void {
  const batch = program
    .command("batch")
    .description("carry out a file of tasks, and land each on a branch once it is proved")
    .argument("<file>", "the tasks, in Markdown or JSON")
    .optionsGroup("Batch:")
    .option("-j, --jobs <n>", "how many agents are at work at once (default: 4)", wholeNumber)
    .option("--branch <name>", "where they land (default: errand/ and the file's name)")
    .option("--base <ref>", "where a new branch starts (default: HEAD)")
    .option("--fallback <agent>", "takes over when a quota is spent; repeatable", collect)
    .option("--review", "a task needs a second agent's approval")
    .option("--reviewer <agent>", "that agent; implies --review")
    .option("--pr", "at the end, push the branch and open a pull request with gh")
    .option("--dry-run", "only check the file, and list its tasks");
  const runTimeout = new Option("--run-timeout <duration>", "stop any one run after this long (default: 2h)");
  requesting(batch, {
    fix: "send a conflict or a failure back to its author, up to this many times (default: 2)",
    timeoutMs: "stop the whole batch after this long (default: 12h)",
    maxTokens: "stop the whole batch past this many input and output tokens",
    attachments: "a text or an image to send with every task; repeatable",
  })
    .optionsGroup("Limits:")
    .addOption(runTimeout.argParser((value) => parseDuration(value, "--run-timeout")))
    .optionsGroup("Output:")
    .option("--json", "print the batch's receipt")
    .option("-q, --quiet", "print no progress")
    .option("-d, --detach", "print the batch's id and leave it running")
    .addHelpText("after", EXAMPLES)
    .action(async (file, options) => exit(await (await import("./batch.ts")).batchCommand(terminal, file, options)));

  program
    .command("board")
    .description("watch and steer batches and runs, on a local page")
    .option("--port <n>", "on 127.0.0.1 (default: any free one)", port)
    .option("--no-open", "only print its address")
    .action(async (options) => (await import("./board.ts")).boardCommand(terminal, options));
}

function port(value: string): number {
  if (/^\d{1,5}$/.test(value) && Number(value) <= 65_535) return Number(value);
  throw new InvalidArgumentError("It must be a port, up to 65535.");
}
