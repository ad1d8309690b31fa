import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import type { Agent } from "../config/agents.ts";
import { Failure } from "../core/failure.ts";
import type { Permissions } from "../core/permissions.ts";
import type { Receipt } from "../core/receipt.ts";
import { DRIVERS } from "../drivers/index.ts";
import type { Env } from "../drivers/setup.ts";
import { makeFolder } from "../system/files.ts";
import { configFile, stateFolder } from "../system/home.ts";
import { addressOf } from "../system/lease.ts";
import { absolute, isInside, realPaths, rootOf } from "../system/paths.ts";
import { repositoryAt } from "../system/repository.ts";
import { canNest, findSandbox } from "./find.ts";
import { checkLoginLink } from "./login.ts";
import type { SandboxPolicy } from "./rules.ts";

interface Run {
  agent: Agent;
  session: { scope: string; habits: { addDirs: string[] } };
  workspace: Receipt["workspace"];
  permissions: Permissions;
  program: { path: string };
  env: Env;
  chat?: true;
  /** Whether a test or a set-up runs in it, whose package managers need caches that they can write. */
  hasProjectCommands: boolean;
  /** One more folder to hide. */
  holdout?: string | undefined;
}

/** What the OS should enforce for a run. Throws if the run requires a sandbox and this machine has none. */
export async function sandboxPolicyOf(run: Run): Promise<SandboxPolicy | null> {
  const { agent, session, workspace, permissions, env } = run;
  const { addDirs } = session.habits;
  const program = run.program.path;
  if (permissions.sandbox === "none" || DRIVERS[agent.driver].hasNoTools) return null;
  const strict = permissions.sandbox === "required";
  const sandbox = await findSandbox(env, permissions.confined);
  if ("missing" in sandbox) {
    if (!strict) return null;
    const [how, otherwise] = permissions.confined
      ? ["confined", "choose --posture edit"]
      : ["sandboxed", "leave out --sandbox"];
    throw new Failure("unsupported", `The run cannot be ${how}: ${sandbox.missing}`, {
      remedy: `${sandbox.remedy} Otherwise ${otherwise}.`,
    });
  }
  const wantsOwn = DRIVERS[agent.driver].hasSandbox === true && !permissions.confined;
  const nests = !wantsOwn || (await canNest(sandbox.program));
  // In its own interface it cannot do without that, which holds a readonly run by itself.
  if (!nests && !strict && run.chat) return null;

  const home = env.HOME ?? homedir();
  const { login } = DRIVERS[agent.driver];
  const state = DRIVERS[agent.driver].state(home, env);
  const folders = [...state.filter((path) => path.endsWith("/")), ...agent.state];
  // Only what exists can be mounted.
  for (const path of folders) makeFolder(absolute(path));
  const roots = [...new Set([session.scope, ...addDirs.map(rootOf)])];
  const repositories = await Promise.all(roots.map(repositoryAt));
  // All of git's folder, not just hooks and config: a new file there can point git at other ones.
  const gitFolders = [
    ...[workspace.root, ...roots].map((root) => join(root, ".git")),
    ...repositories.flatMap((repository) => repository?.commonDir ?? []),
  ];
  const own = [workspace.worktree ? workspace.root : workspace.path, ...addDirs];
  const paths = (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  const writable = realPaths([
    ...folders,
    ...(login?.stores?.(home, env) ?? []),
    ...(permissions.edits === "none" ? [] : own),
  ]);
  const readOnly = realPaths([
    ...gitFolders,
    ...(isInside(configFile(), stateFolder()) ? [] : [dirname(configFile())]),
    ...(permissions.edits === "none" ? [workspace.root, session.scope, ...addDirs] : []),
  ]);
  const isBarred = (file: string): boolean => {
    const depth = (rules: string[]): number =>
      Math.max(0, ...rules.filter((folder) => isInside(file, folder)).map(({ length }) => length));
    return depth(readOnly) === 0 ? strict && depth(writable) === 0 : depth(readOnly) >= depth(writable);
  };
  checkLoginLink(agent, home, env, isBarred);
  return {
    program: sandbox.program,
    strict,
    writable,
    readOnly,
    hidden: [...hiddenFolders(), ...(run.holdout ? [run.holdout] : [])],
    // A file that is mounted cannot be renamed over, so it gets no rule where its folder's allow the write.
    replaced: realPaths(state.filter((path) => !path.endsWith("/"))).filter(isBarred),
    needed: [
      home,
      // Linux's keyring is reached through this socket.
      ...((!permissions.confined && /\bpath=(\/[^,;]+)/.exec(env.DBUS_SESSION_BUS_ADDRESS ?? "")?.slice(1)) || []),
      program,
      ...paths,
      ...agent.args,
      ...roots,
      ...[program, ...paths.map((folder) => join(folder, "node"))].flatMap(linksFrom),
      ...realPaths(gitFolders),
    ],
    keepsCapabilities: wantsOwn && nests && process.getuid?.() === 0,
    nests,
    hasOwnCaches: strict && run.hasProjectCommands,
  };
}

/** Other runs' prompts and answers are there, and through a keeper's socket a run could start anything. */
function hiddenFolders(): string[] {
  const sockets = dirname(addressOf("00000000"));
  return realPaths(dirname(sockets) === stateFolder() ? [stateFolder()] : [stateFolder(), sockets]);
}

/** Each path on the way from a link to its file. */
function linksFrom(path: string): string[] {
  if (!existsSync(path)) return [];
  const isLink = lstatSync(path).isSymbolicLink();
  return [path, ...(isLink ? linksFrom(resolve(realpathSync(dirname(path)), readlinkSync(path))) : realPaths([path]))];
}
