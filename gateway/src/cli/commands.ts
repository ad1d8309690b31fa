import { type Command, Option } from "commander";
import { wrongUsage } from "../core/refusal.ts";
import { number, readSecret, readTextFile, wholeNumber } from "./input.ts";
import type { OperatorRequest } from "./operations.ts";

type Options = Record<string, unknown>;

/** Runs a request where the options say, and prints these columns of its result. */
export type RunAndPrint = (request: OperatorRequest, options: Options, columns: string[]) => Promise<void>;

const USER = ["email", "name", "role", "disabled"];
const AGENT = ["slug", "driver", "model", "maxTokens", "description"];
const BUDGET = ["subject", "unit", "period", "amount", "spent", "reserved", "left", "refuses"];
const RUN = ["id", "createdAt", "user", "agent", "outcome", "tokens", "cause"];
const GROUPS = ["month", "user", "agent"];

const amount = (value: string): number | "none" => (value === "none" ? value : number(value));

/** Adds the operator's commands. `withLocationOptions` gives a command the options that say where the database is. */
export function addCommands(
  program: Command,
  withLocationOptions: (command: Command) => Command,
  runAndPrint: RunAndPrint,
): void {
  const group = (noun: string, about: string) => {
    const parent = program.command(noun).description(about);
    return (
      usage: string,
      description: string,
      columns: string[],
      inputOf: (options: Options) => Options | Promise<Options> = () => ({}),
    ): Command => {
      const command = withLocationOptions(parent.command(usage))
        .description(description)
        .option("--json", "print JSON");
      return command.action(async () => {
        const [operation, options] = [`${noun} ${command.name()}` as OperatorRequest["operation"], command.opts()];
        await runAndPrint(
          { operation, subject: command.args[0] ?? "", input: await inputOf(options) },
          options,
          columns,
        );
      });
    };
  };

  const user = group("user", "manage accounts");
  user(
    "add <email>",
    "make an account; its password is read from stdin",
    USER,
    async ({ name, operator, password }) => ({
      name,
      role: operator ? "operator" : "member",
      password: password ? await readSecret("Password") : undefined,
    }),
  )
    .option("--name <name>", "default: the address")
    .option("--operator", "let them manage agents, users and budgets")
    .option("--no-password", "they sign in by OIDC, or only have tokens");
  user("set <email>", "change an account", USER, async ({ name, role, disable, enable, password }) => ({
    name,
    role,
    disabled: disable ?? (enable && false),
    password: password && (await readSecret("Password")),
  }))
    .option("--name <name>")
    .addOption(new Option("--role <role>").choices(["operator", "member"]))
    .addOption(new Option("--disable", "stop their sign-in and their tokens; their runs are kept").conflicts("enable"))
    .option("--enable")
    .option("--password", "read a new one from stdin; it also clears a lockout");
  user("list", "list accounts", [...USER, "lockedOut"]);
  user("unlock <email>", "clear a lockout after too many wrong passwords or codes", [...USER, "lockedOut"]);

  const agent = group("agent", "manage agents");
  withAgentOptions(
    agent("add <name>", "add an agent; its provider's API key is read from stdin", AGENT, (options) => {
      if (!options.driver || !options.model)
        throw wrongUsage("An agent needs a driver and a model.", "Give --driver and --model.");
      return agentInput({ ...options, key: true });
    }),
  );
  withAgentOptions(agent("set <agent>", "change an agent", AGENT, agentInput))
    .option("--name <name>", "members' commands keep working, since its slug stays")
    .option("--slug <slug>", "what members' commands call it")
    .option("--key", "read a new key from stdin");
  agent("rm <agent>", "remove an agent; its runs are kept", AGENT);
  agent("list", "list agents", [...AGENT.slice(0, -1), "users", "codes", "description"]);

  const token = group("token", "manage tokens");
  token("create <email>", "print a new token, for a script", ["token"], ({ name }) => ({ name })).option(
    "--name <name>",
    "what it is for",
    "made by the operator",
  );
  token("list [email]", "list tokens", ["id", "email", "name", "createdAt", "usedAt"]);
  token("revoke <id>", "revoke a token", ["id"]);
  token("revoke-all <email>", "revoke every token of a user", ["id", "name"]);

  const budget = group("budget", "manage budgets");
  budget("set", "set or remove a budget", BUDGET, ({ agent, user, tokens, usd, per }) => {
    const given = tokens ?? usd;
    if (given === undefined) throw wrongUsage("The budget has no amount.", "Give --tokens or --usd.");
    return {
      agent,
      user,
      unit: tokens === undefined ? "usd" : "tokens",
      period: per,
      amount: given === "none" ? null : given,
    };
  })
    .option("--agent <agent>", "for this agent, whoever asks it")
    .option("--user <email>", "for this user, whatever they ask")
    .addOption(new Option("--tokens <n>", "or `none`").argParser(amount).conflicts("usd"))
    .option("--usd <dollars>", "or `none`", amount)
    .addOption(new Option("--per <period>", "in UTC").choices(["day", "month"]).makeOptionMandatory());
  budget("list", "list budgets, with what is left and the agents that each refuses", BUDGET);

  const run = group("run", "see and cancel everyone's runs, without their messages");
  withOwnerOptions(
    run("list", "list runs, newest first", RUN, ({ user, agent, outcome, before, limit }) => ({
      user,
      agent,
      outcome,
      before,
      limit,
    })),
  )
    .option("--outcome <outcome>", "such as queued, running, failed, or quota for a budget's refusals")
    .option("--before <id>", "those older than this run")
    .option("--limit <n>", "how many (default: 50)", wholeNumber(1));
  run("show <id>", "show one run", RUN);
  run("cancel <id>", "stop a run, and wait up to 10 seconds for it to end", RUN);

  withOwnerOptions(withLocationOptions(program.command("spend")))
    .description("show what was spent, by month, user and agent")
    .option("--month <month>", "only this one, in UTC, like 2026-03")
    .addOption(new Option("--by <groups...>", "add up by only these").choices(GROUPS).default(GROUPS, "all three"))
    .addOption(new Option("--csv", "print CSV").conflicts("json"))
    .option("--json", "print JSON")
    .action((options) => {
      const { user, agent, month, by } = options;
      const columns = [...GROUPS.filter((name) => by.includes(name)), "runs", "tokens", "usd"];
      return runAndPrint({ operation: "spend", subject: "", input: { user, agent, month, by } }, options, columns);
    });
}

function withOwnerOptions(command: Command): Command {
  return command.option("--user <email>", "only this user's").option("--agent <agent>", "only this agent's");
}

function withAgentOptions(command: Command): Command {
  return command
    .option("--driver <driver>", "claude, codex, opencode or pi")
    .option("--model <id>", "the provider's id for it")
    .option("--api <api>", "anthropic or openai (default: the driver's own; openai for pi and opencode)")
    .option("--base-url <url>", "the provider's address (default, or `none`: Anthropic's or OpenAI's)")
    .option("--description <text>", "what users see in the list")
    .addOption(new Option("--instructions <text>", "what the agent is told first").conflicts("instructionsFile"))
    .option("--instructions-file <file>")
    .addOption(
      new Option("--user <email>", "who may ask it; repeatable (default: everyone)")
        .argParser((value, earlier: string[] = []) => [...earlier, value])
        .conflicts("everyone"),
    )
    .option("--everyone")
    .option("--codes", "let it take coding runs, on workers that have a sandbox")
    .option("--no-codes", "let it only answer questions (the default)")
    .option(
      "--allow-host <host>",
      "what its coding runs may reach; repeatable; or `none`",
      (value, earlier: string[] = []) => [...earlier, value],
    )
    .option(
      "--max-tokens <n>",
      "the limit of one run, which is reserved first (default: 20000; with --codes, 2000000)",
      wholeNumber(1),
    )
    .option("--timeout-seconds <n>", "the deadline of one run (default: 300; with --codes, 1800)", wholeNumber(1))
    .option("--input-price <dollars>", "for a million tokens; a budget in dollars needs both prices; or `none`", amount)
    .option("--output-price <dollars>", "for a million tokens; or `none`", amount);
}

async function agentInput({
  user,
  everyone,
  key,
  instructionsFile,
  instructions,
  allowHost,
  database: _,
  ...rest
}: Options): Promise<Options> {
  return {
    ...rest,
    ...Object.fromEntries(
      ["inputPrice", "outputPrice", "baseUrl"].flatMap((name) => (rest[name] === "none" ? [[name, null]] : [])),
    ),
    hosts: String(allowHost) === "none" ? [] : allowHost,
    users: everyone ? "everyone" : user,
    instructions: typeof instructionsFile === "string" ? readTextFile(instructionsFile) : instructions,
    key: key && (await readSecret("The provider's API key")),
  };
}
