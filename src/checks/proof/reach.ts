import { posix } from "node:path";
import { type Fields, fields, parseJson, text } from "../../core/json.ts";

/** What a test command reaches, as far as its text and that of its scripts can tell. */
export interface Reach {
  /** Paths that are run or obeyed. They need not exist. */
  files: Set<string>;
  /** Every word on the way, among which are the names of scripts and of make's targets. */
  words: Set<string>;
}

/** Gives the text of a file in some tree, or nothing. */
export type Read = (path: string) => Promise<string>;

const INTERPRETER = /(^|\/)(\.|source|(ba|z|da)?sh|node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php)$/;
const WRAPPER = /^(\w+=.*|cross-env|env|exec|time|npx|c8|nyc|uv|poetry|run|if|then|else|do|!)$/;
const TAKES_A_FILE =
  /^(-[rcp]|--(require|import|(experimental-)?loader|config|file|setup|env-file|rcfile|test-(reporter|global-setup)))$/;
const SETUP_SETTING =
  /\b(setupFiles\w*|global(?:Setup|Teardown)|require|file|testEnvironment|(?:test)?[rR]unner|reporters?|resolver|snapshotSerializers|testResultsProcessor)["']?\s*:\s*(\[[^\]]*\]|[^\n]*)/g;
const CONFIGS = /^(package\.json|\.mocharc.*|(jest|vitest|vite)\.config\..*)$/;
export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

/** Follows a command through package scripts, make's rules and shell scripts. `folders` are those that it may run in. */
export async function reachOf(
  command: string,
  folders: readonly string[],
  names: readonly string[],
  read: Read,
): Promise<Reach> {
  const reach: Reach = { files: new Set(), words: new Set() };
  const known = new Set(names);
  for (const folder of folders) {
    const at = (name: string): string => posix.join(folder, name.replace(/^(<rootDir>|\$\{?\w+\}?)\//, ""));
    const content = (name: string): Promise<string> | string => (known.has(at(name)) ? read(at(name)) : "");
    const scripts = fields(fields(parseJson(await content("package.json"))).scripts);
    const rules = (await Promise.all(MAKEFILES.map(content))).join("\n");
    // A set's iterator also visits what is added on the way.
    const lines = new Set([command, ...scriptsAmong(scripts, reach.words).map((name) => text(scripts[name]) ?? "")]);
    for (const line of lines) {
      for (const word of wordsOf(line)) reach.words.add(word);
      for (const name of scriptsAmong(scripts, new Set(wordsOf(line)))) lines.add(text(scripts[name]) ?? "");
      if (wordsOf(line).includes("make"))
        lines.add(rulesAmong(rules, new Set(wordsOf(line))).replace(/^\t[@-]*/gm, ""));
      for (const file of filesRunBy(line)) {
        reach.files.add(at(file));
        const source = await content(file);
        if (/\.(ba)?sh$/.test(file) || /^#!.*sh\b/.test(source)) lines.add(source);
        else for (const setup of setupFilesIn(source)) reach.files.add(at(setup));
      }
    }
    const configs = names.filter((name) => posix.dirname(name) === folder && CONFIGS.test(posix.basename(name)));
    for (const config of configs) for (const setup of setupFilesIn(await read(config))) reach.files.add(at(setup));
  }
  return reach;
}

/** The names of the package scripts that some words run, with those that run before and after them. */
export function scriptsAmong(scripts: Fields, words: ReadonlySet<string>): string[] {
  const starts = [...words].flatMap((word) => (/.\*+$/.test(word) ? word.replace(/\*+$/, "") : []));
  const isNamed = (name: string): boolean =>
    words.has(name) ||
    words.has(`npm:${name}`) ||
    (name === "test" && words.has("t")) ||
    starts.some((start) => name.startsWith(start));
  return Object.keys(scripts).filter((name) => isNamed(name) || isNamed(name.replace(/^(pre|post)/, "")));
}

/** The part of a Makefile that runs the targets among some words: their rules, the variables in those, and its switches. */
export function rulesAmong(makefile: string, words: ReadonlySet<string>): string {
  const blocks = makefile.replaceAll("\\\n", " ").split(/\n(?=\S)/);
  const part = new Set(
    blocks.filter((block) =>
      /^(\.(IGNORE|ONESHELL|SHELLFLAGS)|SHELL|MAKEFLAGS|export|override|-?include)\b/.test(block),
    ),
  );
  const wanted = new Set(words);
  for (const name of wanted) {
    for (const block of blocks.filter((each) =>
      /^([^:=#\n]*?)\s*[:?+!]*[:=]/.exec(each)?.[1]?.split(" ").includes(name),
    )) {
      part.add(block.trimEnd());
      // Not what it needs built first: the rules for that are the project's, and change with its code.
      for (const [, variable, step] of block.matchAll(/\$[({](\w+)|([\w-]*(?:test|check)[\w-]*)/g))
        wanted.add(variable ?? step ?? "");
    }
  }
  return [...part].join("\n");
}

function wordsOf(line: string): string[] {
  return line.split(/[\s;&|()<>"'`]+/).filter(Boolean);
}

/** Not every file that it names: a linter or a compiler is given the source itself. */
function filesRunBy(line: string): string[] {
  return line.split(/[;&|\n()`]+/).flatMap((step) => {
    const all = wordsOf(step.replace(/^\s*#.*/, "").replace(/(--[\w-]+)=/g, "$1 "));
    const [program = "", ...args] = all.slice(
      Math.max(
        0,
        all.findIndex((word) => !WRAPPER.test(word) && !word.startsWith("-")),
      ),
    );
    const isValue = (index: number): boolean => TAKES_A_FILE.test(args[index - 1] ?? "");
    const runsScript = INTERPRETER.test(program) && !args.some((word) => /^(--check|-m|-e|-n)$/.test(word));
    const script = runsScript
      ? args.find((word, index) => !word.startsWith("-") && word !== "run" && !isValue(index))
      : undefined;
    return [
      ...(program.includes("/") ? [program] : []),
      ...(script ? [script] : []),
      ...args.filter((_, index) => isValue(index)),
    ];
  });
}

function setupFilesIn(config: string): string[] {
  // In a manifest's `exports`, `require` names the project's own code.
  const { jest, mocha, ava, name } = fields(parseJson(config));
  const settings = name === undefined ? config : JSON.stringify({ jest, mocha, ava }, null, 1);
  return [...settings.matchAll(SETUP_SETTING)].flatMap(
    ([, , value = ""]) => value.match(/(<rootDir>\/)?[\w./-]*\w\.[cm]?[jt]sx?\b/g) ?? [],
  );
}
