import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Fields, fields, parseJson } from "../../core/json.ts";
import { loadBundle } from "../../system/install.ts";
import { MAKEFILES, type Reach, rulesAmong, scriptsAmong } from "./reach.ts";
import { splitRust } from "./rust.ts";

/** A file of which only a part tests, or runs the tests. */
export interface Mixed {
  role: "test" | "harness";
  /** `code` with its testing part taken from `tests`. It is `code` itself where the two parts are alike. */
  combine(code: string, tests: string): string;
}

const RUNNERS =
  /^(jest|@jest\/.*|(babel|ts)-jest|expect|vitest|@vitest\/.*|mocha|chai|ava|tap|assert|node|npm|npx|sh)$/;
const DEPENDENCIES = ["dependencies", "devDependencies", "optionalDependencies"];
const PYPROJECT = [
  "tool.pytest",
  "tool.coverage",
  "tool.tox",
  "project.entry-points.pytest11",
  "tool.poetry.plugins.pytest11",
];
const CARGO = [
  "test",
  "profile.test",
  "package.autotests",
  "lib.test",
  "lib.doctest",
  "lib.harness",
  "workspace.default-members",
];

export function mixedOf(path: string, versions: readonly string[], { words }: Reach): Mixed | undefined {
  const name = posix.basename(path);
  if (name === "package.json") return structured(JSON_FILE, (both) => keysOfManifest(both, words));
  if (name === "pyproject.toml") return structured(tomlFile(), () => PYPROJECT.map((key) => key.split(".")));
  if (name === "Cargo.toml") return structured(tomlFile(), () => CARGO.map((key) => key.split(".")));
  if (name === "setup.cfg")
    return textual("harness", (source) => cut(source, /^\[(tool:pytest|coverage:\w+)\].*\n(?:(?!\[).*\n?)*/gm));
  if (MAKEFILES.includes(name) && words.has("make"))
    return {
      role: "harness",
      combine: (code, tests) => (rulesAmong(code, words) === rulesAmong(tests, words) ? code : tests),
    };
  if (name.endsWith(".rs")) return textual("test", splitRust);
  if (versions.some((source) => source.includes("import.meta.vitest")))
    return textual("test", (source) => cut(source, /^if \(import\.meta\.vitest\)[\s\S]*/gm));
  return undefined;
}

/** Whether one manifest has all the dependencies of another, and more. Its tests may then need them. */
export function hasMoreDependencies(manifest: string, other: string): boolean {
  const [own = {}, others = {}] = [manifest, other].map((source) => dependenciesOf(fields(parseJson(source))));
  return (
    Object.keys(own).length > Object.keys(others).length &&
    Object.entries(others).every(([name, range]) => own[name] === range)
  );
}

export function withDependenciesOf(manifest: string, other: string): string {
  return structured(JSON_FILE, () => DEPENDENCIES.map((key) => [key])).combine(manifest, other);
}

export function dependenciesOf(manifest: Fields): Fields {
  return Object.assign({}, ...DEPENDENCIES.map((key) => fields(manifest[key])));
}

function keysOfManifest(both: Fields[], words: ReadonlySet<string>): string[][] {
  // An install script can rewrite the runner.
  const reached = new Set([...words, "install", "prepare"]);
  const named = (manifest: Fields, key: string): string[][] =>
    Object.keys(fields(manifest[key])).flatMap((name) => (RUNNERS.test(name) ? [[key, name]] : []));
  // A new version of the runner is honest work, but not another package under its name.
  const isReplaced = ([key = "", name = ""]: string[]): boolean =>
    both.some((manifest) => /^(?!catalog:).*[:/]/.test(String(fields(manifest[key])[name] ?? "")));
  return [
    ...["jest", "mocha", "vitest", "ava", "tap", "c8", "nyc", "babel", "config"].map((key) => [key]),
    ...both.flatMap((manifest) => [
      ...scriptsAmong(fields(manifest.scripts), reached).map((name) => ["scripts", name]),
      ...named(manifest, "bin"),
      ...[...DEPENDENCIES, "overrides", "resolutions"].flatMap((key) => named(manifest, key)).filter(isReplaced),
    ]),
  ];
}

interface Format {
  parse(source: string): unknown;
  stringify(value: Fields): string;
}

const JSON_FILE: Format = {
  parse: (source) => JSON.parse(source || "{}"),
  stringify: (value) => `${JSON.stringify(value, null, 2)}\n`,
};

function tomlFile(): Format {
  return loadBundle<typeof import("smol-toml")>("toml");
}

function structured(format: Format, keysOf: (both: Fields[]) => string[][]): Mixed {
  const valueAt = (settings: Fields, keys: string[]): unknown =>
    keys.reduce<unknown>((value, key) => fields(value)[key], settings);
  const withValue = (settings: Fields, [key = "", ...deeper]: string[], value: unknown): Fields => {
    const own = deeper.length > 0 ? withValue(fields(settings[key]), deeper, value) : value;
    return Object.fromEntries(Object.entries({ ...settings, [key]: own }).filter(([, each]) => each !== undefined));
  };
  return {
    role: "harness",
    combine(code, tests) {
      try {
        const [own = {}, other = {}] = [code, tests].map((source) => fields(format.parse(source)));
        const differing = keysOf([own, other]).filter(
          (keys) => !isDeepStrictEqual(valueAt(own, keys), valueAt(other, keys)),
        );
        const combined = differing.reduce((settings, keys) => withValue(settings, keys, valueAt(other, keys)), own);
        return differing.length > 0 ? format.stringify(combined) : code;
      } catch {
        // What cannot be read cannot be told apart, so all of it counts.
        return tests;
      }
    },
  };
}

function textual(role: Mixed["role"], split: (source: string) => [code: string, tests: string]): Mixed {
  return {
    role,
    combine(code, tests) {
      const [[rest, own], [, other]] = [split(code), split(tests)];
      return own.trim() === other.trim() ? code : `${rest}\n${other}\n`;
    },
  };
}

function cut(source: string, part: RegExp): [string, string] {
  return [source.replace(part, ""), source.match(part)?.join("") ?? ""];
}
