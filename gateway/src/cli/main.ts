import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { csvOf } from "../core/csv.ts";
import { problemOf, Refusal, wrongUsage } from "../core/refusal.ts";
import type { StorageLocation } from "../database/open.ts";
import { addCommands, type RunAndPrint } from "./commands.ts";
import { dispatch } from "./dispatch.ts";
import { origin, wholeNumber } from "./input.ts";
import { tableOf } from "./table.ts";

const DEFAULT_DATA = join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "errand-gateway");

// Taken out of the environment, so that no process which this one starts inherits them.
const [secret, database, clientSecret] = ["SECRET", "DATABASE", "OIDC_SECRET"].map((name) => {
  const value = process.env[`ERRAND_GATEWAY_${name}`];
  delete process.env[`ERRAND_GATEWAY_${name}`];
  return value || undefined;
});

export async function main(args: string[]): Promise<never> {
  try {
    await buildProgram().parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) process.exit(error.exitCode && 2);
    const problem = problemOf(error);
    if (args.includes("--json")) console.log(JSON.stringify({ error: problem }));
    console.error(`errand-gateway: ${problem.message}\n  ${problem.remedy}`);
    process.exitCode = error instanceof Refusal && problem.code !== "internal" ? 2 : 1;
  }
  // After a failed start, a connection may still be open.
  await new Promise((flushed) => process.stdout.write("", flushed));
  process.exit();
}

function buildProgram(): Command {
  const { version, description } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  const program = new Command("errand-gateway").description(description).version(version).exitOverride();
  const serving = (): Promise<typeof import("./serve.ts")> => import("./serve.ts");
  withMachineOptions(withLocationOptions(program.command("serve")))
    .description("run the server; on the embedded database, with a worker inside")
    .option("--port <n>", "0 picks a free one", wholeNumber(0), 8787)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--url <url>", "where users reach it, if that is through a proxy", origin)
    .option(
      "--concurrency <n>",
      "how many runs it does itself at once (default: 4; with --database, 0)",
      wholeNumber(0),
    )
    .option("--sign-up", "let anyone who reaches it make an account", false)
    .option("--oidc-issuer <url>", "sign in through this OIDC provider too; set ERRAND_GATEWAY_OIDC_SECRET")
    .option("--oidc-client-id <id>")
    .option("--asks-per-minute <n>", "for one user", wholeNumber(1), 60)
    .option("--runs-per-user <n>", "queued or running, at one time", wholeNumber(1), 16)
    .option("--largest-ask <bytes>", "of a request's body", wholeNumber(1), 2 ** 18)
    .option("--largest-upload <bytes>", "of a coding run's files, and of its change", uploadSize, 100_000_000)
    .option("--upload-days <n>", "how long those are kept", wholeNumber(1), 7)
    .action(
      async ({
        data,
        database: url,
        concurrency,
        toolchain,
        allowEnv,
        oidcIssuer: issuer,
        oidcClientId: clientId,
        ...server
      }) => {
        const location = locationOf({ data, database: url });
        if ((issuer || clientId) && !(issuer && clientId && clientSecret))
          throw wrongUsage(
            "OIDC is only partly set up.",
            "Give --oidc-issuer, --oidc-client-id and ERRAND_GATEWAY_OIDC_SECRET.",
          );
        if (!server.url && ["0.0.0.0", "::"].includes(server.host))
          throw wrongUsage(`${server.host} is no address that users can reach it by.`, "Give that with --url.");
        const locationFlags = url
          ? " --database URL"
          : data === DEFAULT_DATA
            ? ""
            : ` --data '${location.data.replaceAll("'", "'\\''")}'`;
        const oidc = issuer && { issuer, clientId, clientSecret };
        await (await serving()).serve(location, secret, {
          concurrency: concurrency ?? (location.database ? 0 : 4),
          machine: { toolchains: toolchain, allowEnv },
          server: { ...server, oidc },
          locationFlags,
        });
      },
    );
  withMachineOptions(withLocationOptions(program.command("worker")))
    .description("do runs for the servers that share a database")
    .option("--concurrency <n>", "how many asks, and how many coding runs, at once", wholeNumber(1), 4)
    .action(async (options) => {
      const location = locationOf(options);
      if (!location.database)
        throw wrongUsage(
          "A worker needs a database that others can reach.",
          "Give --database, or use `serve`, which has a worker inside.",
        );
      await (await serving()).serve(location, secret, {
        concurrency: options.concurrency,
        machine: { toolchains: options.toolchain, allowEnv: options.allowEnv },
        locationFlags: "",
      });
    });
  addCommands(program, withLocationOptions, runAndPrint);
  return program;
}

function withLocationOptions(command: Command): Command {
  return command
    .addOption(
      new Option("--data <folder>", "for the embedded database, and a worker's files")
        .env("ERRAND_GATEWAY_DATA")
        .default(DEFAULT_DATA),
    )
    .option("--database <url>", "PostgreSQL; or set ERRAND_GATEWAY_DATABASE, which keeps its password out of argv");
}

function withMachineOptions(command: Command): Command {
  const folder = (path: string, earlier: string[] = []): string[] => {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [...earlier, resolve(path)];
    throw new InvalidArgumentError("It is no folder.");
  };
  const variable = (name: string, earlier: string[] = []): string[] => {
    if (process.env[name] !== undefined) return [...earlier, name];
    throw new InvalidArgumentError("It must be the name of a variable that is set.");
  };
  return command
    .option("--toolchain <folder>", "one that coding runs may read, whose bin goes on their PATH; repeatable", folder)
    .option(
      "--allow-env <name>",
      "a variable that coding runs get, and so every member can read; repeatable",
      variable,
    );
}

/** PostgreSQL sends a value as one string, and Node's strings have a limit. */
function uploadSize(given: string): number {
  const size = wholeNumber(1)(given);
  if (size > 150_000_000) throw new InvalidArgumentError("It must be at most 150000000.");
  return size;
}

function locationOf(options: Record<string, unknown>): StorageLocation {
  const url = options.database === undefined ? database : String(options.database);
  if (url !== undefined && !/^postgres(ql)?:\/\//.test(url))
    throw wrongUsage("The database's address is not a PostgreSQL URL.", "Write it like postgres://user@host/name.");
  return { data: resolve(String(options.data)), database: url };
}

const runAndPrint: RunAndPrint = async (request, options, columns) => {
  const result = JSON.parse(JSON.stringify(await dispatch(locationOf(options), secret, request)));
  if (options.csv) process.stdout.write(csvOf(result, columns));
  else console.log(options.json ? JSON.stringify(result, null, 2) : tableOf([result].flat(), columns));
};
