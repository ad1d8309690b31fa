import { isInside } from "../system/paths.ts";
import type { Rule, SandboxPolicy } from "./rules.ts";

// A namespace of its own, or the run could reach the hidden folders through another process's /proc entry.
export const ISOLATION = ["--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--die-with-parent"];

/** The argv that confines a program on Linux. Each of `copies` is shown in place of its file. */
export function bubblewrap(policy: SandboxPolicy, rules: Rule[], copies: [copy: string, file: string][]): string[] {
  const { program, strict, needed, keepsCapabilities } = policy;
  const inTmp = needed.filter((path) => isInside(path, "/tmp") && path !== "/tmp");
  const shown = [...new Set(inTmp.map((path) => path.split("/", 3).join("/")))];
  const base = strict
    ? ["--ro-bind", "/", "/", "--tmpfs", "/tmp", ...shown.flatMap((path) => ["--ro-bind-try", path, path])]
    : ["--bind", "/", "/"];
  return [
    program,
    ...base,
    ...ISOLATION,
    ...(keepsCapabilities ? [] : ["--cap-drop", "ALL"]),
    ...rules.flatMap(([path, access]) =>
      access === "hidden" ? ["--tmpfs", path] : [access === "writable" ? "--bind" : "--ro-bind", path, path],
    ),
    ...copies.flatMap((paths) => ["--bind", ...paths]),
    // Last, since the mounts inside a hidden folder need it writable to be made.
    ...rules.flatMap(([path, access]) => (access === "hidden" ? ["--remount-ro", path] : [])),
    "--",
  ];
}
