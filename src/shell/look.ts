import { accessSync, constants, existsSync, readdirSync, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { destinationOf, isInside } from "../system/paths.ts";
import { pathsAmong } from "./arguments.ts";
import { isGitInert, pathsOfGit } from "./git.ts";
import { type PlainWord, type Step, stepsOf } from "./parse.ts";
import { PROGRAMS, pathsOfFind } from "./programs.ts";

/** Where a command line would run. */
export interface Surroundings {
  /** The real paths of the workspace, and then of its extra folders. */
  folders: readonly string[];
  /** The folder that it starts in. */
  start: string;
  env: Readonly<Record<string, string | undefined>>;
  /** The run's checks, to which a look may be joined. */
  checks: readonly string[];
}

const MOST_MATCHES = 5000;

/** Whether a command line only looks at the workspace, apart from any of the run's checks in it. */
export function onlyLooks(line: string, around: Surroundings): boolean {
  try {
    const start = folderAt(around.start, around.folders[0] ?? "", around);
    if (start === around.folders[0] && around.checks.includes(line.trim())) return true;
    const steps = stepsOf(line) ?? [];
    // Only as the first step is it certain to have run before the others.
    const moves = steps[0]?.words[0]?.value === "cd";
    const folder = start && moves ? folderAfter(steps[0] as Step, start, around) : start;
    if (!folder || steps.length === 0) return false;
    return steps.slice(Number(moves)).every((step) => isCheck(step, folder, around) || looks(step, folder, around));
  } catch {
    // What cannot be examined is not known to be harmless.
    return false;
  }
}

function folderAfter(
  { words: [, target, ...rest], isPiped }: Step,
  start: string,
  around: Surroundings,
): string | undefined {
  if (!target || target.isPattern || /^[-+]|^$/.test(target.value) || rest.length > 0 || isPiped) return undefined;
  return around.env.CDPATH && !isAbsolute(target.value) ? undefined : folderAt(target.value, start, around);
}

/** The real path of a folder of the workspace. A shell tidies `link/..` before it follows links, so both ways must agree. */
function folderAt(path: string, from: string, around: Surroundings): string | undefined {
  const real = destinationOf(asGiven(path, from));
  if (!real || real !== destinationOf(resolve(from, path)) || !isWithin(real, around)) return undefined;
  accessSync(real, constants.X_OK);
  return statSync(real).isDirectory() ? real : undefined;
}

function isCheck({ source, readsPipe }: Step, folder: string, { folders, checks }: Surroundings): boolean {
  return !readsPipe && folder === folders[0] && checks.includes(source);
}

function looks({ words: [program, ...args] }: Step, folder: string, around: Surroundings): boolean {
  const name = program?.value ?? "";
  const readable = (paths: PlainWord[] | undefined, filesOnly = false): boolean =>
    paths?.every((word) =>
      expansionsOf(word, folder, around).every((path) => {
        // A file's name can be a flag.
        if (word.isPattern && /^[-!(]/.test(path)) return false;
        const real = destinationOf(asGiven(path, folder));
        if (real === "/dev/null") return true;
        const stats = real && isWithin(real, around) ? statSync(real, { throwIfNoEntry: false }) : null;
        return stats === undefined || (stats !== null && (stats.isFile() || (stats.isDirectory() && !filesOnly)));
      }),
    ) ?? false;
  if (isShadowed(name, folder, around)) return false;
  if (name === "find") return readable(pathsOfFind(args));
  if (name === "git")
    return readable(pathsOfGit(args)) && isGitInert(folder, around.env, (path) => isWithin(path, around));
  if (name === "echo") return readable(args.filter(({ isPattern }) => isPattern));
  return (PROGRAMS.get(name) ?? []).some((grammar) =>
    readable(pathsAmong(args, grammar), grammar.operands === "files"),
  );
}

/** Whether the shell could take a file of the workspace for this program. */
function isShadowed(name: string, folder: string, around: Surroundings): boolean {
  for (const entry of (around.env.PATH ?? "").split(delimiter)) {
    const program = resolve(folder, entry, name);
    if (!existsSync(program)) continue;
    if ([program, destinationOf(program) ?? program].some((path) => isWithin(path, around))) return true;
  }
  return false;
}

/** Every path that a word could become, in any shell: hidden files and both cases are included. */
function expansionsOf({ value, isPattern }: PlainWord, folder: string, around: Surroundings): string[] {
  if (!isPattern) return [value];
  let paths = [""];
  for (const [index, part] of value.split("/").entries()) {
    const source = part.replace(/[$()+.[\\\]^{|}]/g, "\\$&").replace(/[*?]+/g, ".*");
    // zsh's `**` goes to any depth. With more wildcards than these, matching could take minutes.
    if (part.includes("**") || source.split(".*").length > 4) throw new Error("The pattern is too wide.");
    const matches = new RegExp(`^${source}$`, "is");
    paths = paths.flatMap((parent) => {
      const prefix = index === 0 ? "" : `${parent}/`;
      if (!/[*?]/.test(part)) return [prefix + part];
      const listed = destinationOf(asGiven(prefix || ".", folder)) ?? "";
      if (!isWithin(listed, around)) throw new Error("The pattern leaves the workspace.");
      const names = statSync(listed, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(listed) : [];
      const all = [...(part.startsWith(".") ? [".."] : []), ...names];
      return all.filter((name) => matches.test(name)).map((name) => prefix + name);
    });
    if (paths.length > MOST_MATCHES || paths.some((path) => path.includes("\ufffd")))
      throw new Error("Too many to judge.");
  }
  return [value, ...paths];
}

/** Not tidied, since the system follows a link before the `..` after it. /proc's links differ for each process. */
function asGiven(path: string, folder: string): string {
  const whole = isAbsolute(path) ? path : `${folder}/${path}`;
  if ([whole, join(whole)].some((form) => /\/(proc\/+(thread-)?self|dev\/+(fd|std\w+))(\/|$)/.test(form)))
    throw new Error("It is the reader's own.");
  return whole;
}

function isWithin(path: string, { folders }: Surroundings): boolean {
  return isAbsolute(path) && folders.some((folder) => isInside(path, folder));
}
