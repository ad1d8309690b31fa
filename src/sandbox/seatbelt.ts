import { dirname } from "node:path";
import type { Rule, SandboxPolicy } from "./rules.ts";

/**
 * The argv that confines a program on macOS. Paths go in as parameters, so that none is ever part of the
 * profile's text. The last rule that matches wins.
 */
export function seatbelt({ program, strict, replaced }: SandboxPolicy, rules: Rule[]): string[] {
  const paths: string[] = [];
  const filter = (kind: string, path: string): string => `(${kind} (param "P${paths.push(path) - 1}"))`;
  const clauses = rules.map(([path, access]) => {
    const where = filter("subpath", path);
    const sockets = `network-outbound (remote unix-socket ${where})`;
    if (access === "hidden") return `(deny file-read-data file-write* ${where})(deny ${sockets})`;
    // Bun lists every folder above its own.
    const above = foldersAbove(path).map((folder) => filter("literal", folder));
    const writes =
      access === "writable" ? `(allow file-write* ${where})(allow ${sockets})` : `(deny file-write* ${where})`;
    return `(allow file-read-data ${where}${above.join("")})${writes}`;
  });
  const base = strict ? '(deny file-write*)(allow file-write* (subpath "/dev"))' : "";
  // A prefix takes in the lock and the draft.
  clauses.push(...replaced.map((path) => `(allow file-write* ${filter("prefix", path)})`));
  const parameters = paths.flatMap((path, index) => ["-D", `P${index}=${path}`]);
  return [program, ...parameters, "-p", `(version 1)(allow default)${base}${clauses.join("")}`];
}

function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}
