import { existsSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, sep } from "node:path";
import { oneLine } from "../core/printable.ts";
import { capture } from "../system/child.ts";
import { makeFolder } from "../system/files.ts";
import { findProgram, isInside } from "../system/paths.ts";

/** What the OS lets a run write. Every path is real and absolute, and the deepest rule for a path wins. */
export interface SandboxPolicy {
  /** bubblewrap, or sandbox-exec. */
  program: string;
  /** Whether whatever has no rule is read-only. Such a run also gets a temporary folder of its own. */
  strict: boolean;
  writable: string[];
  readOnly: string[];
  hidden: string[];
  /** What must stay readable even if it lies in the temporary folder that a strict run does not see. */
  needed: string[];
  /** Root's capabilities, which could undo the mounts, but which a sandbox inside this one needs. */
  keepsCapabilities: boolean;
}

export interface Wrapper {
  /** What goes before a program's own argv. */
  argv: string[];
  env: Record<string, string>;
  /** Whether it stays as a process of its own around the program. */
  wraps: boolean;
}

type Rule = [path: string, access: "writable" | "readOnly" | "hidden"];

// A namespace of its own, or the run could reach the hidden folders through another process's /proc entry.
export const ISOLATION = ["--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--die-with-parent"];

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

/** How to start a program under a confinement, with `scratch` as one more folder that it can write. */
export function confine(confinement: SandboxPolicy | null, scratch: string): Wrapper {
  if (!confinement) return { argv: [], env: {}, wraps: false };
  const temporary = join(scratch, "tmp");
  makeFolder(temporary);
  const rules = (["hidden", "writable", "readOnly"] as const)
    .flatMap((access) => confinement[access].map((path): Rule => [path, access]))
    .concat([[realpathSync.native(scratch), "writable"]])
    .filter(([path]) => existsSync(path))
    .sort(([a], [b]) => a.split(sep).length - b.split(sep).length);
  const wraps = !confinement.program.endsWith("sandbox-exec");
  const argv = wraps ? bubblewrap(confinement, rules) : seatbelt(confinement, rules);
  // A read-only workspace may well hold the usual temporary folder.
  const needsOwn = confinement.strict || confinement.readOnly.some((path) => isInside(tmpdir(), path));
  // The shorter path where there is one: programs put sockets there, and their paths have a limit.
  const TMPDIR = wraps && confinement.strict && !confinement.readOnly.includes("/tmp") ? "/tmp" : temporary;
  return { argv, env: needsOwn ? { TMPDIR } : {}, wraps };
}

function bubblewrap({ program, strict, needed, keepsCapabilities }: SandboxPolicy, rules: Rule[]): string[] {
  const inTmp = needed
    .filter((path) => isInside(path, "/tmp") && path !== "/tmp")
    .map((path) => path.split("/", 3).join("/"));
  const base = strict
    ? [
        "--ro-bind",
        "/",
        "/",
        "--tmpfs",
        "/tmp",
        ...[...new Set(inTmp)].flatMap((path) => ["--ro-bind-try", path, path]),
      ]
    : ["--bind", "/", "/"];
  return [
    program,
    ...base,
    ...ISOLATION,
    ...(keepsCapabilities ? [] : ["--cap-drop", "ALL"]),
    ...rules.flatMap(([path, access]) =>
      access === "hidden" ? ["--tmpfs", path] : [access === "writable" ? "--bind" : "--ro-bind", path, path],
    ),
    // Last, since the mounts inside a hidden folder need it writable to be made.
    ...rules.flatMap(([path, access]) => (access === "hidden" ? ["--remount-ro", path] : [])),
    "--",
  ];
}

/** Paths go in as parameters, so that none is ever part of the profile's text. The last rule that matches wins. */
function seatbelt({ program, strict }: SandboxPolicy, rules: Rule[]): string[] {
  const clauses = rules.map(([, access], index) => {
    const where = `(subpath (param "P${index}"))`;
    if (access === "hidden")
      return `(deny file-read-data file-write* ${where})(deny network-outbound (remote unix-socket ${where}))`;
    return `(allow file-read-data ${where})(${access === "writable" ? "allow" : "deny"} file-write* ${where})`;
  });
  const base = strict ? '(deny file-write*)(allow file-write* (subpath "/dev"))' : "";
  const parameters = rules.flatMap(([path], index) => ["-D", `P${index}=${path}`]);
  return [program, ...parameters, "-p", `(version 1)(allow default)${base}${clauses.join("")}`];
}
