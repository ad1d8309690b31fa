import type { Command } from "commander";
import type { Terminal } from "./terminal.ts";

const SESSION = "a session's name, its id or a unique start of it, one of its runs, or `last`";

export function addSessionCommands(program: Command, terminal: Terminal): void {
  const session = program.command("session").description("list, inspect, measure and delete sessions");
  const sessions = (): Promise<typeof import("./sessions.ts")> => import("./sessions.ts");
  session
    .command("list")
    .description("list sessions, the most recently used first")
    .option("--here", "only those in this repository or folder", false)
    .option("--json", "print an array")
    .action(async (options) => (await sessions()).listCommand(terminal, options));
  session
    .command("show")
    .description("show a session, its runs and its unapplied work")
    .argument("<session>", SESSION)
    .option("--json", "print JSON")
    .action(async (reference, options) => (await sessions()).showCommand(terminal, reference, options));
  session
    .command("metrics")
    .description("show tokens, cost, time and tool calls for each turn and subagent")
    .argument("<session>", SESSION)
    .option("--json", "print JSON")
    .action(async (reference, options) =>
      (await import("./session-metrics.ts")).metricsCommand(terminal, reference, options),
    );
  session
    .command("rm")
    .description("delete a session, its runs and its worktree")
    .argument("<session>", SESSION)
    .option("--force", "even if it holds work that has not been applied", false)
    .option("--json", "print what was deleted")
    .action(async (reference, options) => (await sessions()).removeCommand(terminal, reference, options));
}
