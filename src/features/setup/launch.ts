import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { oneLine } from "../../core/printable.ts";
import { capture } from "../../system/child.ts";
import { ifPresent } from "../../system/files.ts";
import { packageFolder } from "../../system/install.ts";
import { absolute, findProgram } from "../../system/paths.ts";

/** The name under which hosts know errand's MCP server. */
export const SERVER = "errand";

/** The options of `errand mcp` that a person gave. */
export interface ServerOptions {
  root?: string[];
  tools?: string[];
  allow?: string;
}

const THROWAWAY = /[/\\](_npx|dlx|dlx-\w+|bunx-[^/\\]+)[/\\]/;

/** The argv that starts the server. Its paths are absolute, since a host may have another PATH and folder. */
export async function launchOf({ root = [], tools = [], allow }: ServerOptions): Promise<string[]> {
  if (THROWAWAY.test(packageFolder())) {
    throw new Failure("usage", `errand is running from a cache that may be deleted: ${packageFolder()}`, {
      remedy: "Install it with `npm install -g`, and run `errand setup` from there.",
    });
  }
  const args = [
    join(packageFolder(), "bin", "errand.cjs"),
    "mcp",
    ...root.flatMap((folder) => ["--root", existingFolder(folder)]),
    ...tools.flatMap((sets) => ["--tools", sets]),
    ...(allow === undefined ? [] : ["--allow", allow]),
  ];
  const node = nodePath();
  await tryServer(node, args);
  return [node, ...args];
}

/** Whether an argv starts errand's server, from any installation. */
export function startsErrand(launch: readonly string[]): boolean {
  const at = launch.indexOf("mcp");
  return at > 0 && launch.slice(0, at).some((word) => /(^|[/\\])errand([.@#][^/\\]*)?$/.test(word));
}

/** Starts the server with no client, so that an option which it refuses shows now: a host would hide the reason. */
async function tryServer(node: string, args: string[]): Promise<void> {
  const { code, stderr } = await capture(node, args, { cwd: packageFolder(), env: process.env, timeoutMs: 60_000 });
  if (code === 0) return;
  const [, message, remedy] = /^errand: (.*)\n {2}(.*)/m.exec(stderr) ?? [];
  if (code === 2 && message && remedy) throw new Failure("usage", message, { remedy });
  throw new Failure("system_error", `errand's MCP server does not start: ${oneLine(stderr, 300)}`, {
    remedy: "Run `errand mcp` yourself to see why, or install errand again.",
  });
}

function nodePath(): string {
  // Homebrew deletes a version's folder when it upgrades, and keeps the link on PATH.
  const link = process.execPath.includes("/Cellar/") ? findProgram(["node"], process.env) : undefined;
  return link?.endsWith("/bin/node") && realpathSync(link) === process.execPath ? link : process.execPath;
}

function existingFolder(typed: string): string {
  const path = absolute(typed);
  if (typed !== "" && ifPresent(() => statSync(path))?.isDirectory()) return path;
  throw new Failure("usage", `--root is "${typed}", which is not a folder.`, {
    remedy: "Name a folder that holds the projects in which agents may work.",
  });
}
