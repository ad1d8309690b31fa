import { dirname, join } from "node:path";
import { text } from "../../core/json.ts";
import { jsonLines } from "../../drivers/common.ts";
import { listFolder } from "../../system/files.ts";
import { peekAt } from "../../system/user-text.ts";
import type { Test } from "./test.ts";

const STATUSES = new Map<unknown, Test["status"]>([
  ["run", "unfinished"],
  ["pass", "passed"],
  ["fail", "failed"],
  ["skip", "skipped"],
]);

/** The events of `go test -json`, after a line with the folder that it ran in. */
export function readGo(source: string): Test[] {
  const cwd = source.slice(0, source.indexOf("\n"));
  const packages = new Map<string, Map<string, Test["status"]>>();
  // Before 1.24, this is all that it says of a package that does not compile.
  const unbuilt = [...source.matchAll(/^FAIL\s+(\S+) \[(?:build|setup) failed\]/gm)].map(([, Package]) => ({
    Package,
    Action: "fail",
    Test: "",
  }));
  for (const event of [...jsonLines(source), ...unbuilt]) {
    const [path, status] = [text(event.Package), STATUSES.get(event.Action)];
    if (path && status) packages.set(path, (packages.get(path) ?? new Map()).set(text(event.Test) ?? "", status));
  }
  return [...packages].flatMap(([path, statuses]) => {
    const folder = folderOf(path, cwd);
    const files = filesOfTests(folder);
    const tests = [...statuses]
      .filter(([name]) => name !== "")
      .map(([name, status]) => ({
        file: files.get(name.split("/")[0] ?? "") ?? folder,
        name: name.replaceAll("/", " > "),
        status,
      }));
    const isUnexplained = statuses.get("") === "failed" && tests.every(({ status }) => status !== "failed");
    return isUnexplained ? [...tests, { file: folder, name: "", status: "failed" }] : tests;
  });
}

function folderOf(path: string, from: string): string {
  const module = /^module\s+"?([^\s"]+)/m.exec(peekAt(join(from, "go.mod")))?.[1];
  if (module && `${path}/`.startsWith(`${module}/`)) return join(from, path.slice(module.length));
  return from === dirname(from) ? path : folderOf(path, dirname(from));
}

/** go does not say which file a test is in. */
function filesOfTests(folder: string): Map<string, string> {
  const files = listFolder(folder).flatMap((name) => (name.endsWith("_test.go") ? join(folder, name) : []));
  return new Map(
    files.flatMap((file) => [...peekAt(file).matchAll(/^func (\w+)\(/gm)].map(([, name = ""]) => [name, file])),
  );
}
