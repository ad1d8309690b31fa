import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { transfer } from "../../src/workspace/apply/transfer.ts";
import { changesSince, takeSnapshot } from "../../src/workspace/snapshot/snapshot.ts";
import { repository, sh } from "../lab/git.ts";

test("the journal is on the disk before a file is replaced, and the file before the record says so", async (context) => {
  context.skip(process.platform !== "linux", "needs /proc");
  const root = repository();
  const folder = join(root, "../state/snapshot");
  await takeSnapshot(folder, { path: root, root, addDirs: [] });
  sh(root, "echo more >> a");
  await changesSince(folder);

  const steps = [];
  const { fsyncSync, renameSync } = fs;
  vi.spyOn(fs, "fsyncSync").mockImplementation((fd) => {
    steps.push(`sync ${fs.readlinkSync(`/proc/self/fd/${fd}`)}`);
    fsyncSync(fd);
  });
  vi.spyOn(fs, "renameSync").mockImplementation((from, to) => {
    steps.push(`rename ${to}`);
    renameSync(from, to);
  });
  syncBuiltinESMExports();
  onTestFinished(() => {
    vi.restoreAllMocks();
    syncBuiltinESMExports();
  });
  await transfer({ direction: "undo", file: join(folder, "ledger.json"), root, session: "" });

  const order = [
    /^sync .*old\/a$/,
    /^sync .*journal\.json/,
    /^rename .*journal\.json$/,
    /^rename .*repository\/a$/,
    /^sync .*repository\/a$/,
    /^sync .*ledger\.json/,
    /^rename .*ledger\.json$/,
  ].map((pattern) => steps.findIndex((step) => pattern.test(step)));
  expect(order).not.toContain(-1);
  expect(order).toEqual(order.toSorted((a, b) => a - b));
});
