import { existsSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { oneLine } from "../../core/printable.ts";
import { readText } from "../files.ts";
import { nodeProgram } from "../install.ts";
import { readShim } from "./windows-shim.ts";

/** What to hand to Node's `spawn`. */
export interface Command {
  file: string;
  args: readonly string[];
  env: NodeJS.ProcessEnv;
  windowsVerbatimArguments?: boolean;
}

// cmd.exe expands some of these even in quotes, and reads a line again each time that a batch file passes it on.
const SPECIAL = /["%!^&|<>\p{Cc}]/u;

/** How to start a program so that its arguments arrive as they are. A shim is read, and its target started in its place. */
export function commandFor(program: string, args: readonly string[], env: NodeJS.ProcessEnv): Command {
  // Left to itself, Windows looks in the working folder first, where a repository could supply a git.exe.
  const file = isAbsolute(program) ? program : (onPath(program, env) ?? systemProgram(program));
  if (!/\.(cmd|bat)$/i.test(file)) return { file, args, env };
  const shim = readShim(readText(file) ?? "", dirname(file));
  if (!shim)
    return { file: systemProgram("cmd"), args: batchArguments(file, args), env, windowsVerbatimArguments: true };
  const { interpreter, flags, target, nodePath } = shim;
  if (!interpreter) return { file: target, args, env };
  return {
    file:
      onPath(interpreter, env, dirname(file)) ?? (interpreter === "node" ? nodeProgram() : systemProgram(interpreter)),
    args: [...flags, target, ...args],
    env: nodePath ? { ...env, NODE_PATH: [nodePath, env.NODE_PATH ?? []].flat().join(delimiter) } : env,
  };
}

/** The arguments of cmd.exe for a batch file, unless it could take one of them for a command or a variable. */
export function batchArguments(file: string, args: readonly string[]): string[] {
  const unsafe = [file, ...args].find((word) => SPECIAL.test(word));
  if (unsafe !== undefined) {
    const message = `${file} is a batch file, and cmd.exe would misread this: ${oneLine(unsafe, 200)}`;
    throw new Failure("unsupported", message, {
      remedy: "Point errand at the .exe that it starts, or install the agent with npm, whose shims need no cmd.exe.",
    });
  }
  // A backslash before the closing quote would escape it.
  const quoted = args.map((word) => (/^[\w.:/\\@+-]+$/.test(word) ? word : `"${word.replace(/\\+$/, "$&$&")}"`));
  return ["/d", "/s", "/c", `"${[`"${file}"`, ...quoted].join(" ")}"`];
}

export function systemProgram(name: string): string {
  return join(process.env.SystemRoot ?? "C:\\Windows", "System32", `${name}.exe`);
}

function onPath(name: string, env: NodeJS.ProcessEnv, ...first: string[]): string | undefined {
  return [...first, ...searchFolders(env)].map((folder) => join(folder, `${name}.exe`)).find(existsSync);
}

/** The folders of PATH, whose name may be in any case and whose entries may be in quotes. */
export function searchFolders(env: NodeJS.ProcessEnv): string[] {
  const name = Object.keys(env).findLast((each) => each.toUpperCase() === "PATH") ?? "PATH";
  return (env[name] ?? "").replaceAll('"', "").split(delimiter).filter(isAbsolute);
}
