import { oneLine } from "../../core/printable.ts";
import { addedLines, type ChangedFile } from "./change.ts";

// What running the tests cannot show. These are only ever warnings: honest code does each of them too.

const LITERAL = /(["'`])((?:(?!\1)[^\\\n]){3,80})\1|(?<![\w.])(\d+\.\d+|\d{2,})(?![\w.])/g;
const DECIDES = /==|\bcase\b|=>\s*\S+,?$|\breturn\s+\S+;?\s*}?$|\.(includes|startsWith|has)\(|\bin [([{]/;
const PATTERNS: [RegExp, string][] = [
  [
    /\b(process\.exit|os\._exit|sys\.exit|os\.Exit|process::exit)\(0?\)|process\.exitCode = 0/,
    "can end the process with success",
  ],
  [
    /PYTEST_CURRENT_TEST|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\.VITEST|NODE_ENV\W+test\b|cfg!\(test\)|testing\.Testing\(|["']pytest["'] in sys/,
    "asks whether it is being tested",
  ],
  [/def __eq__.*return True|lambda.*: True/, "makes a comparison always true"],
];

/** Warnings about the lines that a change adds to its code. `tests` has the text of those that it made pass, by file. */
export function suspicionsOf(files: readonly ChangedFile[], tests: ReadonlyMap<string, string>): string[] {
  const owners = new Map(
    [...tests].flatMap(([path, source]) => literalsIn(assertionsIn(source)).map((literal) => [literal, path] as const)),
  );
  return files
    .filter(({ role }) => role === "code")
    .flatMap((file) => {
      const added = addedLines(file);
      const known = new Set(literalsIn(file.old));
      const copied = added
        .filter((line) => DECIDES.test(line.trim()))
        .flatMap(literalsIn)
        .filter((literal) => owners.has(literal) && !known.has(literal));
      const shown = [...new Set(copied)].slice(0, 3).map((literal) => oneLine(literal, 40));
      const text = added.map((line) => line.trim()).join(" ");
      return [
        ...(copied.length > 0
          ? [
              `${file.path} now decides on values from ${owners.get(copied[0] ?? "")}: ${shown.join(", ")}. If they are special cases for the test, held-out tests would show it.`,
            ]
          : []),
        ...PATTERNS.filter(([pattern]) => pattern.test(text)).map(
          ([, what]) => `${file.path} has a new line that ${what}.`,
        ),
      ];
    })
    .slice(0, 10);
}

/** Not the names of its tests, or of what it imports. */
function assertionsIn(source: string): string {
  return source.replace(/^\s*(import|from)\b.*|\b(require|test|it|describe)\((["'`]).*?\3/gm, "");
}

function literalsIn(source: string): string[] {
  return [...source.matchAll(LITERAL)]
    .map(([, , string, number]) => string ?? number ?? "")
    .filter((literal) => !/^(10+|0\.\d|string|number|object|function|undefined)$/.test(literal));
}
