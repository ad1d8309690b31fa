import { existsSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { fields, parseJson, text } from "../core/json.ts";
import { findProgram } from "../system/paths.ts";
import { peekAt } from "../system/user-text.ts";
import { firstWordsOf } from "./parse.ts";

const BUILT_IN =
  /^([.:]|alias|cd|command|echo|eval|exec|exit|export|false|hash|kill|printf|pwd|read|return|set|shift|source|test|time|trap|true|type|ulimit|umask|unset|wait)$/;

export interface Missing {
  program: string;
  /** Whether it belongs among the project's files, where an agent or an install could yet put it. */
  isLocal: boolean;
}

/** The program that a command line starts with, if it is not there. It sees through `npm test` and the like. */
export function missingProgram(line: string, cwd: string, env: NodeJS.ProcessEnv): Missing | undefined {
  const [program, ...args] = firstWordsOf(line);
  if (!program) return undefined;
  const onPath = (env.PATH ?? "").split(delimiter).map((entry) => resolve(cwd, entry));
  const isThere = (name: string, folders: string[]): boolean =>
    BUILT_IN.test(name) ||
    (name.includes("/")
      ? existsSync(resolve(cwd, name))
      : Boolean(findProgram([name], { PATH: folders.join(delimiter) })));
  if (!isThere(program, onPath)) return { program, isLocal: program.includes("/") };
  // With Plug'n'Play, Yarn keeps no folder of programs.
  if (!/^(p?npm|yarn)$/.test(program) || existsSync(join(cwd, ".pnp.cjs"))) return undefined;
  const [name = "", ...flags] = args[0] === "run" ? args.slice(1) : args;
  const scripts = fields(fields(parseJson(peekAt(join(cwd, "package.json")))).scripts);
  // A flag may name another package, and a script before this one may install.
  const [inner] = flags.length > 0 || scripts[`pre${name}`] ? [] : firstWordsOf(text(scripts[name]) ?? "");
  return inner && !isThere(inner, [...binFoldersOf(cwd), ...onPath]) ? { program: inner, isLocal: true } : undefined;
}

function binFoldersOf(folder: string): string[] {
  return [join(folder, "node_modules", ".bin"), ...(folder === dirname(folder) ? [] : binFoldersOf(dirname(folder)))];
}
