import { chmodSync, copyFileSync, existsSync, lstatSync, renameSync } from "node:fs";
import { delimiter, extname, isAbsolute, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { quoted } from "../../core/printable.ts";
import { ifPresent, listFolder, makeFolder, readText, replace } from "../../system/files.ts";
import { packageFolder } from "../../system/install.ts";
import { findProgram, slashed } from "../../system/paths.ts";
import { readCargo } from "./cargo.ts";
import { readGo } from "./go.ts";
import { readJest, readLines } from "./javascript.ts";
import { readJunit } from "./junit.ts";
import { numbered, type Test } from "./test.ts";

const READERS = new Map([
  [".lines", readLines],
  [".jest", readJest],
  [".xml", readJunit],
  [".go", readGo],
  [".cargo", readCargo],
]);
const LARGEST_REPORT = 2 ** 27;

/** Gets the result of each test out of one run of a command, through its environment alone. */
export class Collector {
  readonly #folder: string;
  readonly #results: string;
  readonly #watch: NodeJS.Timeout;

  /** `folder` must be one that the command can write. */
  constructor(folder: string) {
    this.#folder = folder;
    this.#results = join(folder, "results");
    makeFolder(this.#results);
    // A second pytest in the same command would write over the first one's report.
    this.#watch = setInterval(() => this.#setAside(), 50).unref();
  }

  /** `env` with what makes each runner report. */
  environment(env: Record<string, string>): Record<string, string> {
    // Copies, since a sandbox may not show errand's own folder.
    const [hook = "", shim = ""] = ["test-hook.cjs", "test-shim.cjs"].map((name) => {
      copyFileSync(join(packageFolder(), "lib", name), join(this.#folder, name));
      return join(this.#folder, name);
    });
    const bin = join(this.#folder, "bin");
    const preload = `--require ${JSON.stringify(hook)}`;
    for (const tool of process.platform === "win32" ? [] : ["node", "go", "cargo"]) {
      const program = findProgram([tool], env);
      if (!program) continue;
      replace(join(bin, tool), tool === "node" ? nodeScript(program, preload) : shimScript(tool, shim, bin));
      chmodSync(join(bin, tool), 0o700);
    }
    const pytest = `--junitxml=${quoted(join(this.#folder, "pytest.xml"))} -o junit_family=xunit1 --continue-on-collection-errors`;
    return {
      ...env,
      ERRAND_RESULTS: this.#results,
      NODE_OPTIONS: `${env.NODE_OPTIONS ?? ""} ${preload}`.trim(),
      PYTEST_ADDOPTS: `${env.PYTEST_ADDOPTS ?? ""} ${pytest}`.trim(),
      ...(existsSync(bin) && { PATH: bin + delimiter + env.PATH }),
    };
  }

  /** The tests of a command that ran in the copy at `root`. Null if no runner that errand knows has reported. */
  finish(root: string): Test[] | null {
    clearInterval(this.#watch);
    this.#setAside();
    const reports = listFolder(this.#results)
      .sort()
      .map((name) => join(this.#results, name));
    return reports.length > 0 ? testsIn(reports, root) : null;
  }

  #setAside(): void {
    const report = join(this.#folder, "pytest.xml");
    if (existsSync(report))
      ifPresent(() => renameSync(report, join(this.#results, `${Date.now()}-${performance.now()}.xml`)));
  }
}

/** The tests in a JUnit file, or in a folder of them. Null if there is none. */
export function junitTests(path: string, root: string): Test[] | null {
  const reports = [path, ...listFolder(path).map((name) => join(path, name))].filter(
    (file) => isReport(file) && (file === path || file.endsWith(".xml")),
  );
  return reports.length > 0 ? testsIn(reports, root, readJunit) : null;
}

function testsIn(reports: readonly string[], root: string, reader?: typeof readJunit): Test[] {
  const tests = reports.filter(isReport).flatMap((report) => {
    try {
      return (reader ?? READERS.get(extname(report)))?.(readText(report) ?? "") ?? [];
    } catch {
      // A runner that was cut short leaves half a report, which names no test.
      return [];
    }
  });
  // Each copy has a path of its own, which must not make one test look like two.
  const local = ({ file, name, status }: Test): Test => {
    const path = file.startsWith("file://") ? fileURLToPath(file) : file;
    return { file: isAbsolute(path) ? slashed(relative(root, path)) : path, name: name.replaceAll(root, "."), status };
  };
  return numbered(tests.map(local));
}

/** The code under test can write there, so it may have left a link or a pipe. */
function isReport(path: string): boolean {
  const stats = ifPresent(() => lstatSync(path));
  return Boolean(stats?.isFile() && stats.size < LARGEST_REPORT);
}

/** Scripts often set NODE_OPTIONS for themselves, and so drop the hook. */
function nodeScript(node: string, preload: string): string {
  return `#!/bin/sh
hook=${quoted(preload)}
case $NODE_OPTIONS in *"$hook"*) ;; *) export NODE_OPTIONS="$NODE_OPTIONS $hook" ;; esac
exec ${quoted(node)} "$@"
`;
}

function shimScript(tool: string, shim: string, bin: string): string {
  return `#!/bin/sh
own=${quoted(bin)}
case $PATH in *"$own":*) PATH=\${PATH%%"$own":*}\${PATH#*"$own":} ;; esac
case "\${ERRAND_RESULTS:+on} $1 $2" in "on test "* | "on +"*" test") exec ${quoted(process.execPath)} ${quoted(shim)} ${tool} "$@" ;; esac
exec ${tool} "$@"
`;
}
