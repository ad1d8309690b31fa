import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { findAgent, locate, notInstalled } from "../../config/agents.ts";
import { loadConfig } from "../../config/config.ts";
import { Failure, messageOf } from "../../core/failure.ts";
import { errorCode } from "../../system/files.ts";
import { absolute, findProgram } from "../../system/paths.ts";
import { forwardedNames } from "./forwarded.ts";
import { HostProgram } from "./host-program.ts";
import { HOSTS, type Host, type HostId } from "./hosts.ts";
import { launchOf, SERVER, type ServerOptions, startsErrand } from "./launch.ts";
import type { Entry, Registry } from "./registry.ts";
import { changeSkill, planSkill, type SkillChange } from "./skill.ts";

export interface SetupRequest extends ServerOptions {
  dryRun?: boolean;
  remove?: boolean;
}

export type ServerChange = Exclude<SkillChange, "kept">;

/** What set-up did to a host or, in a dry run, would do. */
export interface Setup {
  host: HostId;
  dryRun: boolean;
  server: {
    change: ServerChange;
    config: string;
    /** The argv that is registered afterwards, and the one that was before. */
    command: string[] | null;
    previous: string[] | null;
    /** The variables that the host passes on by name; null where it passes on all. */
    forwards: string[] | null;
  };
  skill: { change: SkillChange; path: string };
  warnings: string[];
}

/** Registers errand's MCP server in a host's user-level config and installs the skill there, or takes both out. */
export async function setUp(id: HostId, request: SetupRequest): Promise<Setup> {
  try {
    return await setUpHost(id, request);
  } catch (error) {
    if (!/^E(ACCES|PERM|ROFS|EXIST|NOTDIR|ISDIR|LOOP)$/.test(errorCode(error) ?? "")) throw error;
    throw new Failure("bad_config", `${id}'s files cannot be changed: ${messageOf(error)}`, {
      remedy: "Make that path writable, or leave any sandbox. `errand setup other` prints the entry to add by hand.",
      cause: error,
    });
  }
}

async function setUpHost(id: HostId, { dryRun = false, remove = false, ...options }: SetupRequest): Promise<Setup> {
  const host: Host = HOSTS[id];
  const launch = remove ? undefined : await launchOf(options);
  const { folder, registry } = await openHost(id);
  const before = await registry.read();
  if (before && !startsErrand(before.launch)) {
    throw new Failure("conflict", `${registry.file} has a server named ${SERVER} that does not start \`errand mcp\`.`, {
      remedy: "Rename or remove that entry, and run this again. Nothing was changed.",
    });
  }
  const needed = host.filtersEnvironment ? forwardedNames(process.env) : [];
  const forwards = [...new Set([...(before?.forwards ?? []), ...needed])];
  const wanted = launch && { launch, forwards };
  const change = changeBetween(before, wanted);
  const path = join(folder, "skills", "errand");
  const skill = { change: planSkill(path, remove), path };

  if (!dryRun) {
    await changeServer(registry, change, wanted);
    changeSkill(path, skill.change);
  }
  const warnings = [
    !remove &&
      (await registry.isOff()) &&
      `The server is switched off in ${id}'s config, and stays off until you enable it there.`,
    !remove &&
      !findProgram(["errand"], process.env) &&
      "The skill runs `errand`, which is not on your PATH. Install it with `npm install -g`; the server works without that.",
    skill.change === "kept" &&
      `${path} was edited, or installed by something else, so it is left as it is.${remove ? "" : " To get errand's own skill, move it away and run this again."}`,
  ].filter((warning) => typeof warning === "string");
  const server = {
    change,
    config: registry.file,
    command: launch ?? null,
    previous: before?.launch ?? null,
    forwards: wanted && host.filtersEnvironment ? forwards : null,
  };
  return { host: id, dryRun, server, skill, warnings };
}

async function openHost(id: HostId): Promise<{ folder: string; registry: Registry }> {
  const host: Host = HOSTS[id];
  // Without presets, since one may have taken the host's name for another program.
  const agent = findAgent(id, { ...loadConfig(), agents: {} });
  const program = locate(agent, process.env);
  if (!program) throw notInstalled(agent);
  const value = host.variable && process.env[host.variable];
  const moved = value ? absolute(value) : undefined;
  // The program runs in another folder, where a relative value would lead elsewhere.
  const env = host.variable ? { ...process.env, [host.variable]: moved } : process.env;
  const folder = host.folder(moved);
  return { folder, registry: await host.registry(new HostProgram(program, env), folder, moved) };
}

function changeBetween(before: Entry | undefined, wanted: Entry | undefined): ServerChange {
  if (!wanted) return before ? "removed" : "absent";
  if (!before) return "added";
  const isCurrent =
    isDeepStrictEqual(before.launch, wanted.launch) && wanted.forwards.every((name) => before.forwards.includes(name));
  return isCurrent ? "unchanged" : "updated";
}

async function changeServer(registry: Registry, change: ServerChange, wanted: Entry | undefined): Promise<void> {
  if (change === "unchanged" || change === "absent") return;
  if (!wanted) await registry.remove();
  else if (change === "added") await registry.add(wanted);
  else await registry.update(wanted);
  // A host's exit code is only evidence.
  if (isDeepStrictEqual((await registry.read())?.launch, wanted?.launch)) return;
  throw new Failure("agent_error", `The host reported no error, but ${registry.file} does not show the change.`, {
    remedy: "Check that the file is writable. `errand setup other` prints the entry to add by hand.",
  });
}
