import type { ChildProcess } from "node:child_process";
import { existsSync, realpathSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import type { Env } from "../drivers/setup.ts";
import { makeFolder, ownFolderInTmp, removeForeign } from "../system/files.ts";
import { digest } from "../system/ids.ts";
import { isInside } from "../system/paths.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { cacheVariables, makeCaches, SEEN_CACHES } from "./caches.ts";
import { privateNetwork } from "./confined/network.ts";
import type { OnRefusal } from "./confined/proxy.ts";
import type { Rule, SandboxPolicy } from "./rules.ts";
import { seatbelt } from "./seatbelt.ts";
import { substitutesOf } from "./substitutes.ts";

export interface Wrapper {
  /** What goes before a program's own argv. */
  argv: string[];
  env: Record<string, string>;
  /** Whether it stays as a process of its own around the program. */
  wraps: boolean;
  /** Present if the program has a network of its own. It must be started with a channel, and passed here at once. */
  connect?: ((child: ChildProcess, onRefusal: OnRefusal) => void) | undefined;
}

/** How to start a program under a policy, with `scratch` as one more folder that it can write. */
export function confine(policy: SandboxPolicy | null, scratch: string, env: Env): Wrapper {
  if (!policy) return { argv: [], env: {}, wraps: false };
  makeFolder(join(scratch, "tmp"));
  return policy.program.endsWith("sandbox-exec")
    ? withSeatbelt(policy, scratch, env)
    : withBubblewrap(policy, scratch, env);
}

/** Removes what `confine` made outside the folder that holds `scratch`. */
export function clearSandbox(scratch: string): void {
  if (process.platform === "darwin") removeForeign(ownFolderInTmp(digest(scratch)));
}

function withBubblewrap(policy: SandboxPolicy, scratch: string, env: Env): Wrapper {
  const { strict, readOnly, hasOwnCaches, confinement } = policy;
  const all = rulesOf(policy, [scratch]);
  const isHiddenFile = ([path, access]: Rule): boolean => access === "hidden" && !statSync(path).isDirectory();
  const rules = all.filter((rule) => !isHiddenFile(rule));
  // These lie beside the scratch folder. Inside it, a run could leave a link for the next mount to follow.
  const [files, caches] = [`${scratch}-files`, `${scratch}-caches`];
  const substitutes = substitutesOf(
    policy,
    rules,
    all.filter(isHiddenFile).map(([path]) => path),
    files,
  );
  if (hasOwnCaches) {
    makeCaches(caches, env);
    substitutes.push([caches, SEEN_CACHES]);
  }
  const network = confinement && privateNetwork(confinement.network, confinement.node);
  return {
    argv: [...bubblewrap(policy, rules, substitutes), ...(network?.argv ?? [])],
    env: {
      // The shorter path where there is one: programs put sockets there, and their paths have a limit.
      ...temporaryVariables(policy, strict && !readOnly.includes("/tmp") ? "/tmp" : join(scratch, "tmp")),
      ...(hasOwnCaches && cacheVariables(SEEN_CACHES)),
      ...network?.env,
    },
    wraps: true,
    connect: network?.serve,
  };
}

function withSeatbelt(policy: SandboxPolicy, scratch: string, env: Env): Wrapper {
  // Not in the scratch folder, whose path leaves a socket no room for its name.
  const temporary = ownFolderInTmp(digest(scratch));
  const caches = join(temporary, "caches");
  if (policy.hasOwnCaches) makeCaches(caches, env);
  return {
    argv: seatbelt(policy, rulesOf(policy, [scratch, temporary])),
    env: { ...temporaryVariables(policy, temporary), ...(policy.hasOwnCaches && cacheVariables(caches)) },
    wraps: false,
  };
}

/** The rules for what exists, the deepest last. */
function rulesOf(policy: SandboxPolicy, own: string[]): Rule[] {
  return (["hidden", "writable", "readOnly"] as const)
    .flatMap((access) => [...new Set(policy[access])].map((path): Rule => [path, access]))
    .concat(own.map((folder): Rule => [realpathSync.native(folder), "writable"]))
    .filter(([path]) => existsSync(path))
    .sort(([a], [b]) => a.split(sep).length - b.split(sep).length);
}

function temporaryVariables({ strict, readOnly }: SandboxPolicy, folder: string): Record<string, string> {
  // A read-only workspace may well hold the usual temporary folder. On macOS, claude does not look at TMPDIR.
  const needsOwn = strict || readOnly.some((path) => isInside(tmpdir(), path));
  return needsOwn ? { TMPDIR: folder, CLAUDE_CODE_TMPDIR: folder } : {};
}
