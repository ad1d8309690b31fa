import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../core/failure.ts";
import { fields, parseJson, text } from "../../core/json.ts";
import { shell } from "../../shell/load.ts";
import { listFolder } from "../../system/files.ts";
import { peekAt } from "../../system/user-text.ts";
import { worktreeEnvironment } from "../../workspace/ready/environment.ts";
import { dependenciesOf } from "./mixed.ts";
import type { Conditions, Suite } from "./suite.ts";

// What keeps a test command from saying anything about the code.

const NO_PACKAGE =
  /(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) ["']?((?:@[\w.-]+\/)?\w[\w.-]*)/g;
const NO_MODULE = /No module named '?(\w+)/g;

/** Throws if the command cannot start in the copy at `root`, though it could in the user's tree, or if it would never end. */
export function requireRunnable(command: string, root: string, conditions: Conditions): void {
  const { repository, cwd, env, setup } = conditions;
  const script = /^(?:p?npm|yarn|bun) (?:run )?([\w:-]+)/.exec(command)?.[1] ?? "";
  const line = `${command} ${text(fields(manifestIn(join(root, cwd)).scripts)[script]) ?? ""}`;
  if (/\s--watch(All)?(=true)?(\s|$)|\bvitest (watch|dev)\b/.test(line) && !/--watch(All)?=false/.test(line)) {
    throw new Failure("unsupported", `The test \`${command}\` runs in watch mode, so it would never end.`, {
      remedy: 'Give a command that runs the tests once. A project\'s is "test" in .errand.json.',
    });
  }
  if (process.platform === "win32") return;
  const own = worktreeEnvironment(
    env,
    { from: repository.root, to: root },
    { hasSetup: setup !== undefined, isClean: true },
  );
  const missing = shell().missingProgram(command, join(root, cwd), own);
  if (missing && !shell().missingProgram(command, join(repository.root, cwd), env))
    throw lacking(missing.program, conditions);
  if (missing && !missing.isLocal) {
    throw new Failure(
      "not_installed",
      `The test \`${command}\` cannot run, because there is no program ${missing.program}.`,
      {
        remedy: `Install ${missing.program}, or correct the command. \`errand init\` finds a project's own.`,
      },
    );
  }
}

/** Throws if a run in the copy at `root` failed for want of a dependency that the project declares. */
export function requireDependencies(
  { name, exitCode, ending }: Suite,
  command: string,
  root: string,
  conditions: Conditions,
): void {
  if (exitCode === 0 || conditions.setup !== undefined) return;
  const here = join(root, conditions.cwd);
  const declared = { ...dependenciesOf(manifestIn(root)), ...dependenciesOf(manifestIn(here)) };
  const requirements = listFolder(root).filter((file) =>
    /requirements.*\.txt$|^(pyproject\.toml|setup\.(py|cfg))$/.test(file),
  );
  const required = `pytest ${requirements.map((file) => peekAt(join(root, file))).join(" ")}`
    .toLowerCase()
    .replaceAll("-", "_")
    .split(/\W+/);
  const namesIn = (pattern: RegExp): string[] => [...ending.matchAll(pattern)].map(([, each = ""]) => each);
  const program =
    exitCode === 127 && Object.keys(declared).length > 0
      ? shell().missingProgram(command, here, conditions.env)?.program
      : undefined;
  const [lacked] = [
    ...namesIn(NO_PACKAGE).filter((each) => each in declared && !existsSync(join(root, "node_modules", each))),
    ...namesIn(NO_MODULE).filter((each) => required.includes(each.toLowerCase())),
    ...(program && program in declared ? [program] : []),
  ];
  // The old code may lack what the task is to add, unless the user's own tree shows that it is installed there.
  const user = conditions.repository.root;
  const isInstalled = (): boolean =>
    existsSync(join(user, "node_modules", lacked ?? "")) ||
    listFolder(user).some((folder) => existsSync(join(user, folder, "pyvenv.cfg")));
  if (lacked && (name !== "before" || isInstalled())) throw lacking(lacked, conditions);
}

function lacking(what: string, { setup }: Conditions): Failure {
  return new Failure("not_installed", `A clean copy lacks ${what}, so the tests cannot run there.`, {
    remedy: setup
      ? `Have "setup" in .errand.json install ${what}, and run \`errand trust\`. \`errand init\` proposes one.`
      : "Run `errand init` to have each copy's dependencies installed, or name their folder in .worktreeinclude.",
  });
}

function manifestIn(folder: string): ReturnType<typeof fields> {
  return fields(parseJson(peekAt(join(folder, "package.json"))));
}
