import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";

/** What `errand session …` prints with --json, with the exit code as `code`. */
export async function session(lab, args, options) {
  const { code, stdout } = await lab.errand(["session", ...args, "--json"], options);
  return Object.defineProperty(JSON.parse(stdout), "code", { value: code });
}

export async function metricsOf(lab, reference) {
  const metrics = await session(lab, ["metrics", reference]);
  expect(metrics.error).toBeUndefined();
  return metrics;
}

/** Does `talk`, and records its time as a chat in the session of an earlier run. Returns the chat's id. */
export async function asChat(lab, earlier, talk) {
  const state = (...parts) => join(lab.env.ERRAND_HOME, ...parts);
  const startedAt = new Date().toISOString();
  await talk();
  const run = "c4a7c4a7";
  const usage = { input: null, cached: null, output: null, costUsd: null };
  const receipt = { ...earlier, run, usage, startedAt, endedAt: new Date().toISOString() };
  const record = JSON.parse(readFileSync(state("runs", earlier.run, "request.json"), "utf8"));
  lab.write(state("runs", run, "request.json"), { ...record, chat: true, title: "", draft: receipt });
  lab.write(state("runs", run, "receipt.json"), receipt);
  const runs = state("sessions", earlier.session, "runs");
  lab.write(runs, `${readFileSync(runs, "utf8")}${run}\n`);
  return run;
}
