import { homedir } from "node:os";
import { join } from "node:path";
import { codexConfig } from "./codex-registry.ts";
import type { HostProgram } from "./host-program.ts";
import { opencodeConfig, serversFile } from "./json-registry.ts";
import { SERVER } from "./launch.ts";
import type { Registry } from "./registry.ts";

/** An agent as the caller of errand. Its id is that of its driver. */
export interface Host {
  /** The variable that moves its config. */
  variable?: string;
  /** The folder that holds its `skills`, given that variable's value. */
  folder(moved: string | undefined): string;
  registry(program: HostProgram, folder: string, moved: string | undefined): Registry | Promise<Registry>;
  /** It gives a server only the variables that its entry names. */
  filtersEnvironment?: boolean;
}

export const HOSTS = {
  claude: {
    variable: "CLAUDE_CONFIG_DIR",
    folder: (moved) => moved ?? join(homedir(), ".claude"),
    registry: (program, _, moved) =>
      byOwnCommand(program, join(moved ?? homedir(), ".claude.json"), {
        add: ["--scope", "user"],
        remove: ["--scope", "user"],
      }),
  },
  codex: {
    variable: "CODEX_HOME",
    folder: (moved) => moved ?? join(homedir(), ".codex"),
    registry: codexConfig,
    filtersEnvironment: true,
  },
  opencode: {
    variable: "XDG_CONFIG_HOME",
    folder: (moved) => join(moved ?? join(homedir(), ".config"), "opencode"),
    registry: (_, folder) => opencodeConfig(folder),
  },
  pi: {
    variable: "PI_CODING_AGENT_DIR",
    folder: (moved) => moved ?? join(homedir(), ".pi", "agent"),
    // By default pi shows its model none of a server's tools, and leaves it to find them from a script.
    registry: (program, folder) => byOwnCommand(program, join(folder, "mcp.json"), { add: ["--exposure", "direct"] }),
  },
  agy: {
    folder: () => join(homedir(), ".gemini", "config"),
    async registry(program, folder) {
      const file = join(folder, "mcp_config.json");
      const { stdout, stderr } = await program.ask(["--help"]);
      return /^\s+mcp\s/m.test(stdout + stderr) ? byOwnCommand(program, file, {}) : serversFile(file);
    },
  },
} satisfies Record<string, Host>;

export type HostId = keyof typeof HOSTS;

export function isHost(name: string): name is HostId {
  return Object.hasOwn(HOSTS, name);
}

function byOwnCommand(program: HostProgram, file: string, flags: { add?: string[]; remove?: string[] }): Registry {
  return {
    ...serversFile(file),
    add: ({ launch }) => program.run(["mcp", "add", ...(flags.add ?? []), SERVER, "--", ...launch]),
    remove: () => program.run(["mcp", "remove", ...(flags.remove ?? []), SERVER]),
  };
}
