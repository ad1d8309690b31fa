import type { Grammar } from "./arguments.ts";
import type { PlainWord } from "./parse.ts";

// Left out on purpose: flags that write (`sort -o`, `tree -R`), run a program (`rg --pre`), take names from a file
// (`wc --files0-from`), follow links (`grep -R`, `ls -L`) or never end (`tail -f`). So is any short flag that has a
// value in GNU's program and none in BSD's.

export const DIGITS = "0123456789";
export const ANY = /^/;

const LINE = String.raw`(\d+|\$|/[^/\\[\n]*/)`;
/** sed can write and run programs, so all that it may do is print some lines. */
const PRINTS_LINES = new RegExp(`^(${LINE}(,(${LINE}|\\+\\d+))?[pq](; ?|$))+$`);

const ENDS: Grammar = { switches: `qv${DIGITS}`, valued: "nc --lines --bytes" };
const GREP: Grammar = {
  switches: `EFGPiyvwxclLoqsbHhnaIr${DIGITS} --color --count --extended-regexp --files-with-matches --fixed-strings --ignore-case --invert-match --line-number --no-filename --only-matching --recursive --word-regexp`,
  valued: "emABC --include --exclude --exclude-dir --max-count",
  script: ANY,
};
const RG = `FPSUHINabchilnopqsuvwx --case-sensitive --column --count --files-with-matches --fixed-strings --heading --hidden --ignore-case --invert-match --json --line-number --multiline --no-filename --no-heading --no-ignore --only-matching --smart-case --stats --word-regexp`;
const RG_VALUED = "egmtTABCM --color --context --glob --iglob --max-count --max-depth --sort --type --type-not";

/** Each program that can look, with the grammars in which it does. */
export const PROGRAMS = new Map<string, Grammar[]>(
  Object.entries<Grammar | Grammar[]>({
    basename: { operands: "text" },
    cat: { switches: "AbeEnstTv --number" },
    cmp: { switches: "ls" },
    cut: { switches: "s", valued: "bcdf" },
    // Not folders, in which it follows links.
    diff: { switches: "bBciquwy --brief --color --unified", valued: "U", operands: "files" },
    dirname: { operands: "text" },
    du: { switches: "achkms --max-depth", valued: "d" },
    echo: { switches: "ne", operands: "text" },
    egrep: GREP,
    file: { switches: "bi --mime --mime-type" },
    grep: GREP,
    head: ENDS,
    ls: { switches: "1aAdFghilnprRsSt --all --color --group-directories-first --human-readable --recursive" },
    nl: { valued: "bnsvw" },
    pwd: { switches: "LP", operands: "none" },
    realpath: {},
    rg: [
      { switches: RG, valued: RG_VALUED, script: ANY },
      { switches: "u --files --hidden --no-ignore", valued: "gtT --glob --max-depth --sort --type" },
    ],
    sed: { switches: "nEr --quiet", valued: "e", script: PRINTS_LINES },
    sort: { switches: "bdfghnrsuV --numeric-sort --reverse --unique", valued: "kt" },
    stat: {},
    tac: {},
    tail: ENDS,
    tr: { switches: "cds", operands: "text" },
    tree: { switches: "adfFhis --dirsfirst --gitignore --noreport", valued: "ILP" },
    true: { operands: "none" },
    // It writes to a second one.
    uniq: { switches: "cdiu", operands: "one file" },
    wc: { switches: "clLmw --bytes --lines --words" },
  }).map(([name, grammars]) => [name, [grammars].flat()]),
);

const FIND_SWITCHES = /^([!()]|-(a|and|o|or|not|depth|empty|executable|ls|print0?|prune|quit|readable|xdev))$/;
const FIND_VALUED = /^-(i?name|i?path|i?regex|wholename|type|size|perm|m(ax|in)depth|[acm](min|time)|printf)$/;

/** find has a language of its own: the paths that it starts from, then tests. Undefined if it does more than list. */
export function pathsOfFind(args: readonly PlainWord[]): PlainWord[] | undefined {
  const first = args.findIndex(({ value }) => /^[-!()]/.test(value));
  const tests = first < 0 ? [] : args.slice(first);
  if (tests.some(({ isPattern }) => isPattern)) return undefined;
  for (let at = 0; at < tests.length; at++) {
    const test = tests[at]?.value ?? "";
    if (FIND_VALUED.test(test)) at++;
    else if (!FIND_SWITCHES.test(test)) return undefined;
  }
  return args.slice(0, args.length - tests.length);
}
