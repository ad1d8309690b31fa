import type { Rule, SandboxPolicy } from "./rules.ts";

/**
 * The argv that confines a program on macOS. Paths go in as parameters, so that none is ever part of the
 * profile's text. The last rule that matches wins.
 */
export function seatbelt({ program, strict, replaced }: SandboxPolicy, rules: Rule[]): string[] {
  const clauses = rules.map(([, access], index) => {
    const where = `(subpath (param "P${index}"))`;
    if (access === "hidden")
      return `(deny file-read-data file-write* ${where})(deny network-outbound (remote unix-socket ${where}))`;
    return `(allow file-read-data ${where})(${access === "writable" ? "allow" : "deny"} file-write* ${where})`;
  });
  const base = strict ? '(deny file-write*)(allow file-write* (subpath "/dev"))' : "";
  // A prefix takes in the lock and the draft.
  clauses.push(...replaced.map((_, index) => `(allow file-write* (prefix (param "P${rules.length + index}")))`));
  const paths = [...rules.map(([path]) => path), ...replaced];
  const parameters = paths.flatMap((path, index) => ["-D", `P${index}=${path}`]);
  return [program, ...parameters, "-p", `(version 1)(allow default)${base}${clauses.join("")}`];
}
