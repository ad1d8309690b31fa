import { Argument, type Command, Option } from "commander";
import { parseDuration, parseMoment } from "../../core/duration.ts";
import { reaching } from "./options.ts";
import type { Terminal } from "./terminal.ts";

/** Adds the commands about this project and this machine: its agents, settings and store. */
export function addUpkeepCommands(program: Command, terminal: Terminal, exit: (code: number) => void): void {
  const project = (): Promise<typeof import("./project.ts")> => import("./project.ts");
  program
    .command("init")
    .description("write this project's .errand.json: its set-up, test and posture")
    .option("-y, --yes", "do not ask")
    .option("--json", "print the file and what it says")
    .action(async (options) => (await project()).initCommand(terminal, options));
  program
    .command("trust")
    .description("show this project's .errand.json, and have runs obey it")
    .option("-y, --yes", "do not ask")
    .addOption(new Option("--revoke", "have runs ignore it again").conflicts("yes"))
    .option("--json", "print the file and what it says")
    .action(async (options) => (await project()).trustCommand(terminal, options));

  const agents = (): Promise<typeof import("./agents.ts")> => import("./agents.ts");
  reaching(program.command("agents").description("list the agents that can be asked for"))
    .option("--refresh", "ask the gateway for its list first")
    .option("--json", "print an array")
    .action(async (options) => (await agents()).agentsCommand(terminal, options));
  program
    .command("models")
    .description("list an agent's models")
    .argument("[agent]", "default: as for `run`")
    .option("--json", "print an array")
    .action(async (agent, options) => (await agents()).modelsCommand(terminal, agent, options));
  program
    .command("doctor")
    .description("check this machine and each agent on it")
    .option("--live <agent>", "prove this agent with one short run on your own account")
    .option("--json", "print the findings")
    .action(async (options) => exit(await (await import("./doctor.ts")).doctorCommand(terminal, options)));

  program
    .command("config")
    .description("show or change settings")
    .usage("[get <key> | set <key> <value> | unset <key> | reset | path] [--json]")
    .argument("[words...]")
    .option("--json", "print JSON")
    .action(async (words, options) => (await import("./config.ts")).configCommand(terminal, words, options));
  program
    .command("memory")
    .description("show or clear what --context remembers of this project")
    .argument("[clear]", "forget it all")
    .option("--json", "print the facts and their file")
    .action(async (verb, options) => (await import("./memory.ts")).memoryCommand(terminal, verb, options));
  program
    .command("usage")
    .description("sum tokens and known cost, and show the quota that is left")
    .option("--since <duration>", "such as 7d, or a date (default: 30d)", parseSince)
    .addOption(new Option("--by <group>", "default: agent").choices(["agent", "model", "repo", "day"]))
    .option("--json", "print the sums and the quota")
    .action(async (options) => (await import("./usage.ts")).usageCommand(terminal, options));
  program
    .command("prune")
    .description("delete old runs and their sessions")
    .option("--older-than <duration>", "keep what ended more recently (default: 30d, or 0 with --applied)")
    .addOption(new Option("--applied", "delete only the sessions whose worktrees are all applied").conflicts("force"))
    .option("--force", "also drop work that has not been applied", false)
    .option("--dry-run", "only say what would go", false)
    .option("--json", "print what was deleted")
    .action(async (options) => (await import("./prune.ts")).pruneCommand(terminal, options));

  const completion = (): Promise<typeof import("./completion.ts")> => import("./completion.ts");
  program
    .command("completion")
    .description("print the script that completes errand's commands in a shell")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .action(async (shell: "bash" | "zsh" | "fish") => terminal.out.line((await completion()).SCRIPTS[shell]));
  program.command("__complete [words...]", { hidden: true }).action(async (words) => {
    const offered = await (await completion()).completions(program, words);
    for (const word of offered) terminal.out.line(word);
    exit(offered.length > 0 ? 0 : 1);
  });
}

function parseSince(text: string): Date {
  if (!/^\d{4}-/.test(text)) return new Date(Date.now() - parseDuration(text, "--since"));
  return parseMoment(text.length > "YYYY-MM-DD".length ? text : `${text}T00:00`, "--since");
}
