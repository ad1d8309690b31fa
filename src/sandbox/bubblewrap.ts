import { dirname } from "node:path";
import { isInside } from "../system/paths.ts";
import type { Rule, SandboxPolicy } from "./rules.ts";

// A namespace of its own, or the run could reach the hidden folders through another process's /proc entry.
export const ISOLATION = ["--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--die-with-parent"];

/** A file or folder that is shown in place of another. */
export type Substitute = [shown: string, at: string];

/** The argv that confines a program on Linux. */
export function bubblewrap(policy: SandboxPolicy, rules: Rule[], substitutes: Substitute[]): string[] {
  const { program, strict, needed, keepsCapabilities, confinement } = policy;
  const readable = (paths: string[]): string[] => [...new Set(paths)].flatMap((path) => ["--ro-bind-try", path, path]);
  // NixOS and some version managers keep programs there.
  const inRun = needed.filter((path) => /^\/run\/(?!user\/\d+\/[^/]+$)[^/]+\/./.test(path)).map(dirname);
  return [
    program,
    ...(strict ? ["--ro-bind", "/", "/", "--tmpfs", "/tmp", ...readable(shownInTmp(policy))] : ["--bind", "/", "/"]),
    ...ISOLATION,
    ...(confinement ? ["--unshare-net", "--unshare-ipc"] : []),
    ...(keepsCapabilities ? [] : ["--cap-drop", "ALL"]),
    ...rules.flatMap(([path, access]) =>
      access === "hidden" ? ["--tmpfs", path] : [access === "writable" ? "--bind" : "--ro-bind", path, path],
    ),
    ...(confinement ? [...readable(inRun), ...confinement.fresh.flatMap((path) => ["--tmpfs", path])] : []),
    ...substitutes.flatMap((paths) => ["--bind", ...paths]),
    // Last, since the mounts inside a hidden folder need it writable to be made.
    ...rules.flatMap(([path, access]) => (access === "hidden" ? ["--remount-ro", path] : [])),
    "--",
  ];
}

/** The parts of the real /tmp that a strict run sees. */
export function shownInTmp({ needed }: SandboxPolicy): string[] {
  return needed.filter((path) => isInside(path, "/tmp") && path !== "/tmp").map((path) => path.split("/", 3).join("/"));
}
