import type { PlainWord } from "./parse.ts";

/** The arguments with which a program only reads. A flag that is not listed is never taken for harmless. */
export interface Grammar {
  /** Flags without a value: a run of letters for the short ones, then long names. A long one may have `=VALUE`. */
  switches?: string;
  /** Flags whose value is text, and never a file that is opened. */
  valued?: string;
  /** Short flags whose value, if they have one, is joined to them. */
  joined?: string;
  /** What its operands are. Default: paths. */
  operands?: "none" | "text" | "files" | "one file";
  /** Set if the first operand is a pattern or a script, unless `-e` gives that. It must match this. */
  script?: RegExp;
}

/** The words of `args` that may name a file, or undefined if the grammar does not allow them all. */
export function pathsAmong(args: readonly PlainWord[], grammar: Grammar): PlainWord[] | undefined {
  const [operands, strays, scripts]: [PlainWord[], PlainWord[], string[]] = [[], [], []];
  const rest = [...args];
  for (let word = rest.shift(); word; word = rest.shift()) {
    if (word.value === "--") operands.push(...rest.splice(0));
    else if (!/^-./s.test(word.value)) operands.push(word);
    else {
      const flag = flagIn(word.value, grammar);
      const value = flag?.takesNext ? rest.shift() : undefined;
      // A pattern may grow into several words. After `--name=`, each of them is still that flag.
      if (!flag || value?.isPattern || (word.isPattern && !/^--[\w-]+=[^/]*$/.test(word.value))) return undefined;
      if (grammar.script && flag.name === "e") scripts.push(value?.value ?? flag.value);
      // BSD's programs take whatever follows an operand for a file.
      if (operands.length > 0) strays.push({ ...word, isPattern: false }, ...(value ? [value] : []));
    }
  }
  if (grammar.script) {
    const first = scripts.length === 0 ? operands.shift() : undefined;
    // There, a late `-e` is a file too, and the first operand is the script after all.
    if (first?.isPattern || (scripts.length > 0 && strays.length > 0)) return undefined;
    if (![...scripts, ...(first ? [first.value] : [])].every((script) => grammar.script?.test(script)))
      return undefined;
  }
  if (grammar.operands === "none" && operands.length > 0) return undefined;
  if (grammar.operands === "one file" && (operands.length > 1 || operands[0]?.isPattern || strays.length > 0))
    return undefined;
  return grammar.operands === "text" ? operands.filter(({ isPattern }) => isPattern) : [...operands, ...strays];
}

interface Flag {
  name: string;
  value: string;
  takesNext: boolean;
}

/** The last flag in a word, if the grammar lists all of them. */
function flagIn(word: string, { switches = "", valued = "", joined = "" }: Grammar): Flag | undefined {
  if (word.startsWith("--")) {
    const [name = "", ...value] = word.split("=");
    const isValued = valued.split(" ").includes(name);
    if (!isValued && !switches.split(" ").includes(name)) return undefined;
    return { name, value: value.join("="), takesNext: isValued && value.length === 0 };
  }
  const lists = (flags: string, letter: string): boolean => /^\w*/.exec(flags)?.[0].includes(letter) ?? false;
  for (const [index, name] of [...word].entries()) {
    const value = word.slice(index + 1);
    if (lists(valued, name) || lists(joined, name)) return { name, value, takesNext: !value && lists(valued, name) };
    if (index > 0 && !lists(switches, name)) return undefined;
  }
  return { name: "", value: "", takesNext: false };
}
