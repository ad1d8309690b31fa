import { existsSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, sep } from "node:path";
import { oneLine } from "../core/printable.ts";
import { capture } from "../system/child.ts";
import { makeFolder, readText, replace } from "../system/files.ts";
import { findProgram, isInside } from "../system/paths.ts";
import { bubblewrap, ISOLATION } from "./bubblewrap.ts";
import type { Rule, SandboxPolicy } from "./rules.ts";
import { seatbelt } from "./seatbelt.ts";

export interface Wrapper {
  /** What goes before a program's own argv. */
  argv: string[];
  env: Record<string, string>;
  /** Whether it stays as a process of its own around the program. */
  wraps: boolean;
}

/** The program that confines runs here. It is tried each time: a container or an outer sandbox may forbid it. */
export async function findSandbox(env: NodeJS.ProcessEnv): Promise<{ program: string } | { missing: string }> {
  const [name, trial] =
    process.platform === "darwin"
      ? ["sandbox-exec", ["-p", "(version 1)(allow default)"]]
      : ["bwrap", ["--ro-bind", "/", "/", ...ISOLATION]];
  if (process.platform === "win32") return { missing: "errand has no sandbox for Windows." };
  const program = findProgram([name], env);
  if (!program) return { missing: `${name === "bwrap" ? "bubblewrap (bwrap)" : name} is not installed.` };
  const { code, stderr } = await capture(program, [...trial, "/bin/sh", "-c", ":"], {
    cwd: "/",
    env: {},
    timeoutMs: 10_000,
  });
  return code === 0 ? { program } : { missing: `${name} does not work here: ${oneLine(stderr, 200)}` };
}

/** How to start a program under a policy, with `scratch` as one more folder that it can write. */
export function confine(policy: SandboxPolicy | null, scratch: string): Wrapper {
  if (!policy) return { argv: [], env: {}, wraps: false };
  const temporary = join(scratch, "tmp");
  makeFolder(temporary);
  const rules = (["hidden", "writable", "readOnly"] as const)
    .flatMap((access) => policy[access].map((path): Rule => [path, access]))
    .concat([[realpathSync.native(scratch), "writable"]])
    .filter(([path]) => existsSync(path))
    .sort(([a], [b]) => a.split(sep).length - b.split(sep).length);
  const wraps = !policy.program.endsWith("sandbox-exec");
  const argv = wraps ? bubblewrap(policy, rules, copiesOf(policy.replaced, scratch)) : seatbelt(policy, rules);
  // A read-only workspace may well hold the usual temporary folder.
  const needsOwn = policy.strict || policy.readOnly.some((path) => isInside(tmpdir(), path));
  // The shorter path where there is one: programs put sockets there, and their paths have a limit.
  const TMPDIR = wraps && policy.strict && !policy.readOnly.includes("/tmp") ? "/tmp" : temporary;
  return { argv, env: needsOwn ? { TMPDIR } : {}, wraps };
}

function copiesOf(files: string[], scratch: string): [copy: string, file: string][] {
  return files.flatMap((file) => {
    const content = readText(file);
    if (content === undefined) return [];
    // Beside the scratch folder. Inside it, a run could leave a link for the next mount to follow.
    const copy = `${scratch}-${basename(file)}`;
    replace(copy, content);
    return [[copy, file]];
  });
}
