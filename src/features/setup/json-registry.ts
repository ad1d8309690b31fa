import { existsSync } from "node:fs";
import { join } from "node:path";
import { list, texts } from "../../core/json.ts";
import { removeValue, setValue } from "../../system/jsonc.ts";
import { ConfigFile } from "./config-file.ts";
import { SERVER } from "./launch.ts";
import type { Registry } from "./registry.ts";

/** The usual `mcpServers` file. An update is always an edit: the hosts' own commands replace the whole entry. */
export function serversFile(path: string): Registry {
  const file = new ConfigFile(path, false);
  const keys = ["mcpServers", SERVER];
  return {
    file: path,
    async read() {
      const entry = file.objectAt(keys);
      return entry && { launch: texts([entry.command, ...list(entry.args)]), forwards: [] };
    },
    async isOff() {
      const { enabled, disabled } = file.objectAt(keys) ?? {};
      return enabled === false || disabled === true;
    },
    add: async ({ launch: [command, ...args] }) => file.edit((source) => setValue(source, keys, { command, args })),
    update: async ({ launch: [command, ...args] }) =>
      file.edit((source) => setValue(setValue(source, [...keys, "command"], command), [...keys, "args"], args)),
    remove: async () => file.edit((source) => removeValue(source, keys)),
  };
}

/** opencode's config. Its own `mcp add` reformats the other servers and mixes line endings, and it has no `remove`. */
export function opencodeConfig(folder: string): Registry {
  const keys = ["mcp", SERVER];
  const named = (name: string): ConfigFile => new ConfigFile(join(folder, name), true);
  // opencode merges all three, and the first here wins.
  const files = ["opencode.jsonc", "opencode.json", "config.json"].map(named).filter(({ path }) => existsSync(path));
  const holders = files.filter((each) => each.objectAt(keys));
  const file = holders.find((each) => each.objectAt(keys)?.type) ?? files[0] ?? named("opencode.json");
  return {
    file: file.path,
    async read() {
      const entry = file.objectAt(keys);
      return entry?.type ? { launch: texts(entry.command), forwards: [] } : undefined;
    },
    isOff: async () => holders.map((each) => each.objectAt(keys)?.enabled).find((set) => set !== undefined) === false,
    add: async ({ launch }) =>
      file.edit((source) => setValue(setValue(source, [...keys, "type"], "local"), [...keys, "command"], launch)),
    update: async ({ launch }) => file.edit((source) => setValue(source, [...keys, "command"], launch)),
    async remove() {
      for (const holder of holders) holder.edit((source) => removeValue(source, keys));
    },
  };
}
