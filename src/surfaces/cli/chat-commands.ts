import { type Command, Option } from "commander";
import { POSTURES } from "../../core/permissions.ts";
import { requestOption } from "./request-options.ts";
import type { Terminal } from "./terminal.ts";

/** Adds the commands that take over the terminal: `chat`, `session resume` and `start`. */
export function addChatCommands(program: Command, terminal: Terminal, exit: (code: number) => void): void {
  const chatting = (target: Command, posture: string): Command =>
    target
      .addOption(new Option("-m, --posture <posture>", `what the agent may do (default: ${posture})`).choices(POSTURES))
      .option("-i, --prompt <text>", "the first prompt")
      .option("--model <name>", "see `errand models`")
      .option("--effort <level>", "how hard the model thinks")
      .addOption(requestOption("allowHosts"))
      .addOption(requestOption("allowEnv"))
      .option("--sandbox", "let the OS confine writes to the workspace")
      .option("--json", "print the receipt");

  const chat = program
    .command("chat")
    .description("open an agent's own interface, in a worktree")
    .option("-p, --provider <agent>", "see `errand agents` (default: as for `run`)")
    .addOption(new Option("-a, --agent <agent>", "the same as --provider").conflicts("provider"))
    .option("--no-worktree", "work in this folder itself")
    .option("-C, --cwd <dir>", "the workspace (default: this folder)");
  chatting(chat, "supervised").action(async ({ provider, agent = provider, posture = "supervised", ...options }) =>
    exit(await (await import("./chat.ts")).chatCommand(terminal, { ...options, agent, posture })),
  );

  const session = program.commands.find((command) => command.name() === "session") ?? program.command("session");
  const resume = session
    .command("resume")
    .description("return to a session in the agent's own interface")
    .argument("<session>", "its name or id, one of its runs, or `last`");
  chatting(resume, "the session's").action(async (reference, options) =>
    exit(await (await import("./chat.ts")).resumeCommand(terminal, reference, options)),
  );

  program
    .command("start")
    .description("pick a chat, a session or a diff from a menu; the same as no command")
    .action(async () => {
      if (terminal.isInteractive && terminal.out.isTerminal) exit(await (await import("./picker.ts")).pick(terminal));
      else program.outputHelp();
    });
}
