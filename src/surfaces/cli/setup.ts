import { Failure } from "../../core/failure.ts";
import { HOSTS, isHost } from "../../features/setup/hosts.ts";
import { launchOf, SERVER } from "../../features/setup/launch.ts";
import { type Setup, type SetupRequest, setUp } from "../../features/setup/setup.ts";
import { type SkillChange, skillsFolder } from "../../features/setup/skill.ts";
import type { Json } from "./options.ts";
import type { Output, Terminal } from "./terminal.ts";

/** What is said of each change once it is made, and in a dry run. */
const WORDS: Record<SkillChange, [string, string?]> = {
  added: ["added to", "would be added to"],
  updated: ["updated in", "would be updated in"],
  removed: ["removed from", "would be removed from"],
  unchanged: ["already in"],
  absent: ["not in"],
  kept: ["left as it is in"],
};

export async function setupCommand(
  terminal: Terminal,
  name: string,
  { json, ...request }: SetupRequest & Json,
): Promise<void> {
  const host = name
    .toLowerCase()
    .replace(/^claude-code$/, "claude")
    .replace(/^antigravity$/, "agy");
  if (!isHost(host)) return printEntry(terminal, name, request, json);
  const setup = await setUp(host, request);
  for (const warning of setup.warnings) terminal.err.warn(warning);
  if (json) terminal.out.json(setup);
  else describe(terminal.out, setup);
}

function describe(out: Output, { host, dryRun, server, skill }: Setup): void {
  const said = (change: SkillChange): string => (dryRun && WORDS[change][1]) || WORDS[change][0];
  out.line(`Server: ${said(server.change)} ${server.config}`);
  if (server.command) out.line(`  runs: ${spelled(server.command)}`);
  if (server.command && server.previous && spelled(server.previous) !== spelled(server.command))
    out.line(`  was:  ${spelled(server.previous)}`);
  if (server.forwards && server.change !== "unchanged")
    out.line(`  gets, by name: ${server.forwards.join(" ")}`, "dim");
  out.line(`Skill: ${said(skill.change)} ${skill.path}`);

  const changed = [server, skill].some(({ change }) => WORDS[change][1] !== undefined);
  if (!changed) out.line(server.command ? `${host} is already set up.` : "There is nothing to remove.");
  else out.line(dryRun ? "Nothing was changed." : `Restart ${host} to pick this up.`);
}

async function printEntry(
  { out, err }: Terminal,
  host: string,
  request: SetupRequest,
  json: boolean | undefined,
): Promise<void> {
  const known = `errand sets up ${Object.keys(HOSTS).join(", ")}`;
  if (request.remove) {
    throw new Failure("usage", `${known}, so it cannot remove itself from ${host}.`, {
      remedy: `Delete the server named ${SERVER} from that host's config.`,
    });
  }
  const [command, ...args] = await launchOf(request);
  if (!json) {
    err.line(`${known}. For ${host}, paste this into its MCP config,`);
    err.line(`and copy the folder errand from ${skillsFolder()} to its skills.`);
  }
  out.json({ mcpServers: { [SERVER]: { command, args } } });
}

function spelled(argv: readonly string[]): string {
  return argv.map((word) => (/[\s"']/.test(word) ? JSON.stringify(word) : word)).join(" ");
}
