import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { printable } from "../../core/printable.ts";
import { listFolder } from "../../system/files.ts";
import type { Test } from "./test.ts";

const TARGET = /^ +(?:Running (?:unittests )?(\S+) \(.*?([\w-]+)-[\da-f]+\)|Doc-tests (\S+))$/;
const RESULT = /^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok$|FAILED$|ignored)?/;

/** The text of `cargo test`, after a line with the folder that it ran in. Only a nightly cargo has anything better. */
export function readCargo(source: string): Test[] {
  const [cwd = "", ...lines] = printable(source).split("\n");
  const tests: Test[] = [];
  let [root, start, isRunning] = ["", 0, false];
  const close = (): void => {
    // It ended without its summary, so the code under test has exited or crashed.
    if (isRunning) tests.push({ file: root, name: "", status: "unfinished" });
  };
  for (const line of lines) {
    const [target, path, crate = ""] = TARGET.exec(line) ?? [];
    const [, name, result] = RESULT.exec(line) ?? [];
    if (target) {
      close();
      [root, isRunning] = [path ? rootFile(cwd, path, crate) : "", false];
    } else if (/^running \d+ tests?$/.test(line) && !isRunning) {
      [start, isRunning] = [tests.length, true];
    } else if (name && isRunning) {
      const status = result === "ok" ? "passed" : result === "FAILED" ? "failed" : result ? "skipped" : "unfinished";
      tests.push({ ...(root ? inCrate(root, name) : inComment(cwd, name)), status });
    } else if (line.startsWith("test result: ")) {
      // With --nocapture, a test's own output stands between its name and its result.
      for (const test of tests.slice(start))
        if (test.status === "unfinished") test.status = line.includes(": ok.") ? "passed" : "failed";
      isRunning = false;
    }
  }
  close();
  return tests;
}

/** In a workspace, cargo gives a target's path from its own package. */
function rootFile(cwd: string, path: string, crate: string): string {
  const members = [cwd, join(cwd, "crates")].flatMap((folder) => listFolder(folder).map((name) => join(folder, name)));
  const found = [cwd, ...members].filter((folder) => existsSync(join(folder, path)));
  return join(found.find((folder) => folder.replaceAll("-", "_").endsWith(`/${crate}`)) ?? found[0] ?? cwd, path);
}

/** The file of the deepest module in a test's path that has one. */
function inCrate(root: string, path: string): Pick<Test, "file" | "name"> {
  const parts = path.split("::");
  for (let depth = parts.length - 1; depth > 0; depth--) {
    const module = join(dirname(root), ...parts.slice(0, depth));
    const file = [`${module}.rs`, join(module, "mod.rs")].find((each) => existsSync(each));
    if (file) return { file, name: parts.slice(depth).join(" > ") };
  }
  return { file: root, name: parts.join(" > ") };
}

/** Without its line, which any edit above it would change. */
function inComment(cwd: string, name: string): Pick<Test, "file" | "name"> {
  const [, file = "", item = ""] = /^(\S+) - (.*?) ?\(line \d+\)/.exec(name) ?? [];
  return { file: join(cwd, file), name: `doc > ${item || "crate"}` };
}
