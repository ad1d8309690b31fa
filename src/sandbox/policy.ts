import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { Failure } from "../core/failure.ts";
import type { Posture } from "../core/permissions.ts";
import type { Receipt } from "../core/receipt.ts";
import type { Driver, Guarantee } from "../drivers/driver.ts";
import { DRIVERS } from "../drivers/index.ts";
import type { Intent } from "../run/resolve.ts";
import { makeFolder } from "../system/files.ts";
import { configFile, stateFolder } from "../system/home.ts";
import { addressOf } from "../system/lease.ts";
import { absolute, destinationOf, isInside, rootOf } from "../system/paths.ts";
import { repositoryAt } from "../system/repository.ts";
import { findSandbox, type SandboxPolicy } from "./sandbox.ts";

type Held = (Guarantee & { enforcedBy: Receipt["posture"]["enforcedBy"] }) | { refused: string; remedy: string };

/** What holds a posture: the agent, the OS if the run is `confined`, both or neither. */
export function guaranteeOf(driver: Driver, posture: Posture, help: string, confined: boolean): Held {
  const own = driver.guarantee(posture, help);
  const mounted = confined && posture === "readonly";
  if ("refused" in own && !mounted) return own;
  const held = "refused" in own ? { summary: "The agent has no rules for it.", enforced: false } : own;
  return {
    ...held,
    summary: mounted ? `The OS makes the workspace read-only. ${held.summary}` : held.summary,
    enforcedBy: [...(held.enforced ? (["agent"] as const) : []), ...(confined ? (["os"] as const) : [])],
  };
}

/** What the OS should enforce for a run: all of `sandbox`, which must be had, and for `readonly` what can be. */
export async function confinementOf(
  intent: Intent,
  workspace: Receipt["workspace"],
  program: string,
): Promise<SandboxPolicy | null> {
  const { agent, session, env } = intent;
  const { posture, sandbox: strict = false, addDirs } = session.habits;
  if ((!strict && posture !== "readonly") || DRIVERS[agent.driver].hasNoTools) return null;
  const sandbox = await findSandbox(env);
  if ("missing" in sandbox) {
    if (!strict) return null;
    throw new Failure("unsupported", `The run cannot be sandboxed: ${sandbox.missing}`, {
      remedy: "On Linux, install bubblewrap and allow user namespaces. Otherwise leave out --sandbox.",
    });
  }

  const home = env.HOME ?? homedir();
  const state = [...DRIVERS[agent.driver].state(home, env), ...agent.state.map((path) => `${absolute(path)}/`)];
  // Only what exists can be mounted.
  for (const path of state) if (path.endsWith("/")) makeFolder(path);
  const roots = [...new Set([session.scope, ...addDirs.map(rootOf)])];
  const repositories = await Promise.all(roots.map(repositoryAt));
  // All of git's folder, not just hooks and config: a new file there can point git at other ones.
  const gitFolders = [
    ...[workspace.root, ...roots].map((root) => join(root, ".git")),
    ...repositories.flatMap((repository) => repository?.commonDir ?? []),
  ];
  const own = [workspace.worktree ? workspace.root : workspace.path, ...addDirs];
  const paths = (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return {
    program: sandbox.program,
    strict,
    writable: real([...state, ...(posture === "readonly" ? [] : own)]),
    readOnly: real([
      ...gitFolders,
      ...(isInside(configFile(), stateFolder()) ? [] : [dirname(configFile())]),
      ...(posture === "readonly" ? [workspace.root, session.scope, ...addDirs] : []),
    ]),
    hidden: hiddenFolders(),
    needed: [
      home,
      program,
      ...paths,
      ...agent.args,
      ...roots,
      ...[program, ...paths.map((folder) => join(folder, "node"))].flatMap(linksFrom),
      ...real(gitFolders),
    ],
    keepsCapabilities: agent.driver === "codex" && process.getuid?.() === 0,
  };
}

/** Other runs' prompts and answers are there, and through a keeper's socket a run could start anything. */
function hiddenFolders(): string[] {
  const sockets = dirname(addressOf("00000000"));
  return real(dirname(sockets) === stateFolder() ? [stateFolder()] : [stateFolder(), sockets]);
}

/** Each path on the way from a link to its file. */
function linksFrom(path: string): string[] {
  if (!existsSync(path)) return [];
  const isLink = lstatSync(path).isSymbolicLink();
  return [path, ...(isLink ? linksFrom(resolve(realpathSync(dirname(path)), readlinkSync(path))) : real([path]))];
}

function real(paths: readonly string[]): string[] {
  return [...new Set(paths.flatMap((path) => destinationOf(path) ?? []))];
}
