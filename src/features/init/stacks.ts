import { existsSync } from "node:fs";
import { join } from "node:path";
import { MAKEFILES } from "../../checks/proof/reach.ts";
import { fields, parseJson, text, texts } from "../../core/json.ts";
import { quoted } from "../../core/printable.ts";
import { listFolder } from "../../system/files.ts";
import { peekAtSettings } from "../../system/settings-file.ts";
import { peekAt } from "../../system/user-text.ts";
import {
  bunHosts,
  cargoHosts,
  goHosts,
  npmHosts,
  type Place,
  pipHosts,
  poetryHosts,
  toolIn,
  uvHosts,
  yarnHosts,
} from "./registries.ts";

/** One of the tools that a project is built with. */
export interface Stack {
  name: string;
  setup?: string | undefined;
  test?: string | undefined;
  checks?: Record<string, string>;
  hosts: string[];
}

const CHECK_NAMES = ["lint", "typecheck"];

/** The stacks at the top of a project. A Makefile counts only for what the others leave open. */
export function stacksOf(place: Place): Stack[] {
  const has = (name: string): boolean => existsSync(join(place.root, name));
  const stacks = [
    has("package.json") && nodeStack(place, has),
    ["pyproject.toml", "setup.py", "requirements.txt"].some(has) && pythonStack(place, has),
    // These two keep dependencies outside the project, and fetch them as they build.
    has("Cargo.toml") && { name: "cargo", test: "cargo test", hosts: cargoHosts(place) },
    has("go.mod") && { name: "go", test: "go test ./...", hosts: goHosts(place) },
  ].filter((stack) => stack !== false);
  const makefile = MAKEFILES.find(has);
  if (!makefile || stacks.some(({ test }) => test)) return stacks;
  const rules = peekAt(join(place.root, makefile));
  const target = ["test", "check"].find((name) => new RegExp(`^${name}\\s*:(?!=)`, "m").test(rules));
  return [...stacks, { name: "make", test: target && `make ${target}`, hosts: [] }];
}

function nodeStack(place: Place, has: (name: string) => boolean): Stack {
  const manifest = fields(parseJson(peekAt(join(place.root, "package.json"))));
  const [, declared, major] = /^(npm|pnpm|yarn|bun)@(\d+)/.exec(text(manifest.packageManager) ?? "") ?? [];
  const locks = {
    pnpm: ["pnpm-lock.yaml"],
    yarn: ["yarn.lock"],
    bun: ["bun.lock", "bun.lockb"],
    npm: ["package-lock.json", "npm-shrinkwrap.json"],
  };
  const name = (declared ??
    Object.entries(locks).find(([, files]) => files.some(has))?.[0] ??
    "npm") as keyof typeof locks;
  const isNewYarn = name === "yarn" && (has(".yarnrc.yml") || Number(major) > 1);
  const locked = name === "npm" ? "npm ci" : `${name} install ${isNewYarn ? "--immutable" : "--frozen-lockfile"}`;
  const scripts = fields(manifest.scripts);
  // What `npm init` writes is a test that always fails.
  const hasTest = !/^$|no test specified/.test(text(scripts.test) ?? "");
  return {
    name,
    setup: locks[name].some(has) ? locked : `${name} install${name === "npm" ? " --no-package-lock" : ""}`,
    // `bun test` is Bun's own runner, and ignores the script.
    test: name === "bun" ? (hasTest ? "bun run test" : "bun test") : hasTest ? `${name} test` : undefined,
    checks: Object.fromEntries(
      CHECK_NAMES.filter((check) => scripts[check]).map((check) => [check, `${name} run ${check}`]),
    ),
    hosts: name === "yarn" ? yarnHosts(place) : name === "bun" ? bunHosts(place) : npmHosts(place),
  };
}

function pythonStack(place: Place, has: (name: string) => boolean): Stack {
  const { root } = place;
  const pyproject = peekAtSettings(join(root, "pyproject.toml"));
  const requirements = listFolder(root)
    .filter((name) => /^((dev|tests?)[-_])?requirements([-_](dev|tests?))?\.txt$/.test(name))
    .sort();
  const mentions = [...requirements, "pyproject.toml", "setup.py", "setup.cfg", "tox.ini"].map((name) =>
    peekAt(join(root, name)),
  );
  const usesPytest =
    ["pytest.ini", "conftest.py", "tests/conftest.py"].some(has) ||
    mentions.some((source) => source.includes("pytest"));
  const runner = usesPytest
    ? "pytest"
    : `python -m unittest discover${has("tests") && !has("tests/__init__.py") ? " -s tests" : ""}`;
  const forTests = (groups: unknown): string[] =>
    Object.keys(fields(groups)).filter((name) => /^(dev|tests?|testing)$/.test(name));
  const extras = forTests(fields(pyproject.project)["optional-dependencies"]);
  const groups = forTests(pyproject["dependency-groups"]);

  if (has("uv.lock") || Object.keys(toolIn(root, "uv")).length > 0) {
    const flags = [
      ...extras.map((name) => ` --extra ${name}`),
      ...groups.filter((name) => name !== "dev").map((name) => ` --group ${name}`),
    ];
    return {
      name: "uv",
      setup: `uv sync${has("uv.lock") ? " --locked" : ""}${flags.join("")}`,
      test: `uv run ${runner}`,
      hosts: uvHosts(place),
    };
  }
  if (has("poetry.lock") || Object.keys(toolIn(root, "poetry")).length > 0)
    return { name: "poetry", setup: "poetry install", test: `poetry run ${runner}`, hosts: poetryHosts(place) };

  const isPackage = has("setup.py") || Boolean(pyproject.project ?? pyproject["build-system"]);
  const wanted = [
    ...requirements.map((name) => `-r ${name}`),
    ...(isPackage ? [`-e ${quoted(extras.length > 0 ? `.[${extras.join(",")}]` : ".")}`] : []),
    // Only a recent pip can install a group by its name.
    ...groups.flatMap((name) => texts(fields(pyproject["dependency-groups"])[name])).map(quoted),
    ...(usesPytest ? ["pytest"] : []),
  ];
  const [system, python] =
    process.platform === "win32" ? ["python", ".venv\\Scripts\\python"] : ["python3", ".venv/bin/python"];
  return {
    name: "pip",
    setup: `${system} -m venv .venv${wanted.length > 0 ? ` && ${python} -m pip install ${[...new Set(wanted)].join(" ")}` : ""}`,
    test: usesPytest ? `${python} -m pytest` : runner.replace("python", python),
    hosts: pipHosts(place),
  };
}
