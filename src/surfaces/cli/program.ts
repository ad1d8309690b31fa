import { Command } from "commander";
import { errandVersion } from "../../system/install.ts";
import { addBatchCommands } from "./batch-commands.ts";
import { addChatCommands } from "./chat-commands.ts";
import { addGatewayCommands } from "./gateway-commands.ts";
import { addHostCommands } from "./host-commands.ts";
import { addMediaCommands } from "./media-commands.ts";
import { addRunCommands } from "./run-commands.ts";
import { addSessionCommands } from "./session-commands.ts";
import type { Terminal } from "./terminal.ts";
import { addUpkeepCommands } from "./upkeep-commands.ts";
import { addWorkCommands } from "./work-commands.ts";

const EPILOGUE = `
Examples:
  errand run -a claude "Fix the failing test in src/cart.test.ts"
  errand run -a codex --posture readonly --json "Where is the retry logic?"
  errand wait "$(errand run -d -a agy --file task.md)"

Exit codes:
  0 completed   1 failed or lost   2 wrong usage   3 quota   4 needs a login   5 blocked
  6 a proof or a check failed, or a review asks for changes
  75 still running or waiting   124 timed out   127 not run   130 cancelled`;

/** Declares every command, in the order of `errand --help`. Each one's code loads only when it is used. */
export function programOf(terminal: Terminal, exit: (code: number) => void): Command {
  const program = new Command("errand")
    .description("Hand a task to another coding agent and bring back proof.")
    .version(errandVersion())
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .addHelpText("after", EPILOGUE);
  addRunCommands(program, terminal, exit);
  addWorkCommands(program, terminal, exit);
  addBatchCommands(program, terminal, exit);
  addSessionCommands(program, terminal);
  addChatCommands(program, terminal, exit);
  addMediaCommands(program, terminal, exit);
  addGatewayCommands(program, terminal);
  addHostCommands(program, terminal);
  addUpkeepCommands(program, terminal, exit);
  return program;
}
