import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { type Fields, fields, list, parseJson, text, texts } from "../../core/json.ts";
import { makeFolder } from "../../system/files.ts";
import { errandVersion } from "../../system/install.ts";
import { readHostConfig } from "./config-file.ts";
import type { HostProgram } from "./host-program.ts";
import { SERVER } from "./launch.ts";
import type { Entry, Registry } from "./registry.ts";

/** codex's config.toml, which only codex itself reads and writes. */
export function codexConfig(codex: HostProgram, folder: string): Registry {
  const file = join(folder, "config.toml");

  async function stored(): Promise<Fields | undefined> {
    if (!existsSync(file)) return undefined;
    // For its refusals: codex would read an endless file for as long as there is memory.
    readHostConfig(file);
    const args = ["mcp", "get", SERVER, "--json"];
    const reply = await codex.ask(args);
    if (reply.code === 0) return fields(parseJson(reply.stdout));
    if (reply.stderr.includes("No MCP server named")) return undefined;
    // Only the first line of the cause: the rest quotes the file, which may hold a key.
    const cause = /failed to load.*\s+Caused by:\s+(?:0: )?(.*)/.exec(reply.stderr)?.[1];
    if (!cause) throw codex.failure(args, reply);
    throw new Failure("bad_config", `codex cannot load its config ${file}: ${cause.replace(`${file}:`, "line ")}`, {
      remedy: "Correct it, and run this again. Nothing was changed.",
    });
  }

  // Through its app server: `codex mcp add` cannot set `env_vars`, and drops the rest of an entry that is there.
  async function write({ launch: [command, ...args], forwards }: Entry): Promise<void> {
    const own = list(fields((await stored())?.transport).env_vars);
    const env_vars = [...own, ...forwards.filter((name) => !own.map(nameOf).includes(name))];
    const edits = Object.entries({ command, args, env_vars }).map(([key, value]) => ({
      keyPath: `mcp_servers.${SERVER}.${key}`,
      value,
      mergeStrategy: "replace",
    }));
    const messages = [
      { id: 1, method: "initialize", params: { clientInfo: { name: "errand", version: errandVersion() } } },
      { method: "initialized" },
      { id: 2, method: "config/batchWrite", params: { edits } },
    ];
    makeFolder(folder);
    const reply = await codex.ask(["app-server"], {
      input: messages.map((message) => `${JSON.stringify(message)}\n`).join(""),
      keepStdinOpen: true,
      until: ({ stdout }) => answerIn(stdout) !== undefined,
    });
    const answer = answerIn(reply.stdout);
    if (answer?.result) return;
    throw codex.failure(["app-server"], { ...reply, stderr: text(fields(answer?.error).message) ?? reply.stderr });
  }

  return {
    file,
    async read() {
      const server = await stored();
      const { command, args, env_vars } = fields(server?.transport);
      const forwards = texts(list(env_vars).map(nameOf));
      return server && { launch: texts([command, ...list(args)]), forwards };
    },
    isOff: async () => (await stored())?.enabled === false,
    add: write,
    update: write,
    remove: () => codex.run(["mcp", "remove", SERVER]),
  };
}

/** An item of `env_vars` is a name, or a table that has one. */
function nameOf(variable: unknown): string | undefined {
  return text(variable) ?? text(fields(variable).name);
}

function answerIn(stdout: string): Fields | undefined {
  return stdout
    .split("\n")
    .map((line) => fields(parseJson(line)))
    .find(({ id, method }) => id === 2 && method === undefined);
}
