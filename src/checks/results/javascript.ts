import { fields, parseJson, records, text, texts } from "../../core/json.ts";
import { jsonLines } from "../../drivers/common.ts";
import type { Test } from "./test.ts";

/** What lib/test-hook.cjs writes for node:test and mocha. A test is `planned` first, and a suite's end is `over`. */
export function readLines(source: string): Test[] {
  const tests: Test[] = [];
  const planned = new Map<string, Test[]>();
  for (const line of jsonLines(source)) {
    const [file, name, { status }] = [text(line.file) ?? "", text(line.name) ?? "", line];
    const waiting = planned.get(`${file}\0${name}`) ?? [];
    planned.set(`${file}\0${name}`, waiting);
    if (status === "planned") waiting.push({ file, name, status: "unfinished" });
    else waiting.pop();
    if (status === "passed" || status === "failed" || status === "skipped") tests.push({ file, name, status });
  }
  return [...tests, ...[...planned.values()].flat()];
}

/** The JSON report of jest, which vitest writes too. */
export function readJest(source: string): Test[] {
  return records(fields(parseJson(source)).testResults).flatMap((suite) => {
    const file = text(suite.name) ?? "";
    const tests = records(suite.assertionResults).map(
      ({ ancestorTitles, title, status }): Test => ({
        file,
        name: texts([...texts(ancestorTitles), title]).join(" > "),
        status: status === "passed" || status === "failed" ? status : "skipped",
      }),
    );
    const isUnexplained = suite.status === "failed" && tests.every(({ status }) => status !== "failed");
    return isUnexplained ? [...tests, { file, name: "", status: "failed" }] : tests;
  });
}
