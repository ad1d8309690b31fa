import * as fc from "fast-check";
import { permissionsOf } from "../../src/core/permissions.ts";

fc.configureGlobal({ seed: 20261225, numRuns: Number(process.env.FUZZ_RUNS ?? 30) });

const ODD_VALUES = [
  undefined,
  null,
  true,
  0,
  -1,
  1e18,
  0.5,
  "",
  " ",
  "__proto__",
  "constructor",
  "\ud800",
  [],
  [null],
  {},
  { toString: null },
];
const ODD_TEXT = [
  "",
  "\n",
  "\r\n",
  "\t",
  " ",
  '"',
  "'",
  "\\",
  "/",
  "%",
  "%ff",
  "%00",
  "(",
  ")",
  "[",
  "{",
  "@",
  ":",
  "?",
  "#",
  ".",
  "-",
  "0",
  "9".repeat(20),
  "語",
  "\u2028",
  "\0",
];

/** `records` with a few of their values replaced, and a few of themselves dropped, doubled or moved. */
export function mutatedRecords(records) {
  const places = records.flatMap((record, index) => pathsIn(record, [index]));
  const index = fc.nat(records.length - 1);
  return fc
    .tuple(
      fc.array(fc.tuple(fc.constantFrom(...places), fc.constantFrom(...ODD_VALUES)), {
        minLength: 1,
        maxLength: 40,
        size: "max",
      }),
      fc.array(fc.tuple(index, fc.nat(1), index), { maxLength: 2 }),
    )
    .map(([edits, moves]) => {
      const copy = structuredClone(records);
      for (const [path, value] of edits) {
        const owner = path.slice(0, -1).reduce((at, key) => at?.[key], copy);
        if (owner && typeof owner === "object") owner[path.at(-1)] = structuredClone(value);
      }
      for (const [to, dropped, from] of moves) copy.splice(to, dropped, records[from]);
      return JSON.parse(JSON.stringify(copy));
    });
}

/** One of `samples`, with a few short stretches replaced. */
export function mutatedText(...samples) {
  const edit = fc.tuple(fc.nat(), fc.nat(3), fc.constantFrom(...ODD_TEXT));
  return fc.tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 4 })).map(([sample, edits]) =>
    edits.reduce((text, [place, length, piece]) => {
      const at = place % (text.length + 1);
      return text.slice(0, at) + piece + text.slice(at + length);
    }, sample),
  );
}

/** `text` in pieces, cut at each of `cuts`. */
export function cut(text, cuts) {
  const ends = [0, ...cuts.map((at) => at % (text.length + 1)).sort((a, b) => a - b), text.length];
  return ends.slice(1).map((end, index) => text.slice(ends[index], end));
}

function pathsIn(value, path) {
  if (typeof value !== "object" || value === null) return [];
  // The first few of a long list, such as an agent's tools, stand for the rest.
  const entries = Object.entries(value).slice(0, Array.isArray(value) ? 4 : undefined);
  return entries.flatMap(([key, inner]) => [[...path, key], ...pathsIn(inner, [...path, key])]);
}

/** The least that a driver opens a dialogue with. */
export const BARE_SETUP = {
  cwd: "/w",
  ...permissionsOf("edit"),
  addDirs: [],
  model: null,
  effort: null,
  schema: null,
  conversation: null,
  scratch: "/s",
};

/** What the saved streams are recorded and replayed with. Under it, every agent asks before an edit or a command. */
export const ASKING_SETUP = { ...BARE_SETUP, ...permissionsOf("supervised") };
