import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { linesFromEnd } from "../../src/system/files.ts";
import { Tail } from "../../src/system/growing-file.ts";
import { JsonLines } from "../../src/system/json-lines.ts";
import { parsePs, processTable } from "../../src/system/platform/process-table.ts";
import { windows } from "../../src/system/platform/windows.ts";

const dir = mkdtempSync(join(tmpdir(), "errand-unit-"));
afterAll(() => rmSync(dir, { recursive: true }));

test("a line too long to hold reads back exactly, wherever its escapes are cut", async () => {
  const unit = fc.array(fc.constantFrom('\\"', "\\\\", "\\n", "\\u00e9", "\\ud83d\\ude00", "語", "\u2028", "a", "{}"), {
    minLength: 3,
    maxLength: 8,
  });
  await fc.assert(
    fc.property(unit, fc.integer({ min: 9000, max: 70_000 }), (parts, size) => {
      const long = parts.join("").repeat(Math.ceil(2 ** 21 / parts.join("").length) + 1);
      const source = `{"before":"a\\"b","list":[1,{"long":"${long}"}],"after":true}\n{"next":1}\n`;
      const records = [];
      const lines = new JsonLines(
        join(dir, "spool"),
        (record) => records.push(record),
        () => records.push("overflow"),
      );
      for (let at = 0; at < source.length; at += size) lines.push(source.slice(at, at + size));

      expect(records).toEqual([
        { before: 'a"b', list: [1, { long: expect.stringMatching(/^.{1,80}$/) }], after: true },
        { next: 1 },
      ]);
      expect([...lines.expand(records[0].list[1].long)].join("") === JSON.parse(`"${long}"`)).toBe(true);
      lines.clear();
    }),
    { seed: 3, numRuns: 12 },
  );
});

test("a file's lines come back last first, whatever its length", async () => {
  await fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 5000 }), { maxLength: 12 }), (lengths) => {
      const lines = lengths.map((length, index) => `${index}`.padEnd(length, "x"));
      writeFileSync(join(dir, "history"), lines.map((line) => `${line}\n`).join(""));
      expect([...linesFromEnd(join(dir, "history"))]).toEqual(lines.reverse());
    }),
    { seed: 5, numRuns: 60 },
  );
});

test("a tail holds back a torn line, and a torn character, until the rest is written", () => {
  const path = join(dir, "tail");
  const bytes = Buffer.from("one\n語\n");
  const tail = new Tail(path);
  writeFileSync(path, bytes.subarray(0, 5));
  expect([...tail.lines()]).toEqual(["one"]);

  writeFileSync(path, bytes);
  expect([...tail.lines()]).toEqual(["語"]);
});

test.for([
  ["replaces its program", `exec ${"env ".repeat(40)} sleep 60`],
  ["forks and exits", 'next() { [ "$1" = 0 ] && exec sleep 60; next $(($1 - 1)) & }; next 60'],
])("a marked process is found at every look, though it %s over and over", ([, script], context) => {
  context.skip(process.platform !== "linux", "needs /proc");
  for (let round = 0; round < 6; round++) {
    const marker = `MARK_${crypto.randomUUID().slice(0, 8)}`;
    const env = { PATH: process.env.PATH, [marker]: "1" };
    const { pid } = spawn("sh", ["-c", script], { env, stdio: "ignore", detached: true });
    const looks = Array.from({ length: 6 }, () => processTable().some((each) => each.carries(marker)));
    process.kill(-pid, "SIGKILL");

    expect(looks).not.toContain(false);
  }
});

test("a BSD process listing gives identities and markers, and leaves zombies out", () => {
  const [agent, ...others] = parsePs(
    " 501     1   501 Ss   Fri Jan  1 09:00:01 2027     node agent.js HOME=/h MARK=1\n 502   501   501 Z    Fri Jan  1 09:00:02 2027     (sh)\n",
  );

  expect(agent).toMatchObject({ pid: 501, parent: 1, session: 501, started: "Fri Jan  1 09:00:01 2027" });
  expect([agent.carries("MARK"), agent.carries("ARK"), others]).toEqual([true, false, []]);
});

test("on Windows a keeper has a named pipe, and a program takes the endings that can be started", () => {
  expect(windows.socketAddress(dir, "1a2b")).toMatch(/^\\\\\.\\pipe\\errand-[0-9a-f]{16}-1a2b$/);
  expect(windows.programFiles("agy")).toEqual(["agy.com", "agy.exe", "agy.bat", "agy.cmd"]);
  expect(windows.programFiles("C:\\bin\\agy.EXE")).toEqual(["C:\\bin\\agy.EXE"]);
});
