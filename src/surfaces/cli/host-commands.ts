import { type Command, Option } from "commander";
import { collect } from "./options.ts";
import type { Terminal } from "./terminal.ts";

/** Adds the commands that serve another agent, and the help for `--skill`, whose arguments are skillflag's to parse. */
export function addHostCommands(program: Command, terminal: Terminal): void {
  const serving = (command: Command): Command =>
    command
      .option("--root <dir>", "a folder that runs may work in; repeatable (default: the current repository)", collect)
      .option(
        "--tools <sets>",
        "any of core, batch, agy, media, with commas (default: core, and agy if installed)",
        collect,
      )
      .addOption(new Option("--allow <posture>", "let the calling model ask for this").choices(["autonomous"]));
  serving(program.command("mcp"))
    .description("serve these commands to another agent, over MCP on stdio")
    .action(async (options) => (await import("./mcp.ts")).mcpCommand(terminal, options));
  serving(program.command("setup"))
    .description("register errand's MCP server in another agent, and install the skill")
    .argument("<host>", "claude, codex, opencode, pi or agy; any other name prints the entry to paste")
    .addOption(new Option("--remove", "take the server and the skill out again").conflicts(["root", "tools", "allow"]))
    .option("--dry-run", "only say what would change")
    .option("--json", "print what changed")
    .action(async (host, options) => (await import("./setup.ts")).setupCommand(terminal, host, options));
  program.addHelpText("after", "\nThe skill for other agents:\n  errand --skill list | show errand | export errand");
}
