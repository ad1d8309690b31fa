import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished } from "vitest";
import { AGY_VERSION, helpWith, installAgy } from "./agy.ts";
import { CHECKOUT } from "./checkout.ts";
import { gatewayIn, hasGateway, POSTGRES, startPostgres } from "./gateway.ts";
import { openLab } from "./lab.ts";
import { skipProbe, takeShortcuts } from "./shortcuts.ts";

/** A lab that is taken down when the test ends. Without `shortcuts`, it does all the work of a user's first run. */
export async function newLab({ shortcuts = true, ...options } = {}) {
  const lab = await openLab(inject("root"), options);
  onTestFinished(() => lab.close());
  if (shortcuts) takeShortcuts(lab);
  return lab;
}

/** Makes a lab a machine on which the OS sandbox does not work. */
export function withoutSandbox(lab) {
  for (const name of ["bwrap", "sandbox-exec"])
    chmodSync(lab.write(join(lab.bin, name), "#!/bin/sh\necho forbidden >&2; exit 1\n"), 0o755);
}

/** A lab whose only agent is the stand-in for agy. It has the OS sandbox only if asked to. */
export async function agyLab(play, { git, sandbox = false, agents = [], shortcuts = true, ...options } = {}) {
  const lab = await newLab({ agents, git, shortcuts });
  if (!sandbox) withoutSandbox(lab);
  lab.configure({ agent: "agy" });
  Object.assign(lab, installAgy(lab, play, options));
  const isUsual = !["version", "help", "path"].some((name) => name in options);
  if (shortcuts && isUsual) skipProbe(lab, "agy", { version: AGY_VERSION, help: helpWith().stderr });
  return lab;
}

/** A look that starts a program needs a longer `interval`, or it takes the processor from what it is waiting for. */
export const eventually = (read, interval = 100) => expect.poll(read, { timeout: 180_000, interval });

/** Waits until a run has reached an outcome, and returns its receipt. */
export async function until(lab, run, outcome) {
  await eventually(async () => (await lab.json(["show", run])).outcome, 400).toBe(outcome);
  return lab.json(["show", run]);
}

export const expectNothingLeft = (lab) => expect.poll(() => lab.processes(), { timeout: 2000 }).toEqual([]);

/** Skips a test, by name, on a machine without a program. CI installs them all, so there it fails. */
export function needs(context, program) {
  const found = spawnSync("sh", ["-c", 'command -v "$1"', "sh", program]).status === 0;
  if (!found && process.env.CI) throw new Error(`${program} is not installed`);
  context.skip(!found, `needs ${program}`);
}

// Output of the real agy, published by its users under their own terms, so it is not part of this repository.
const RECORDINGS = process.env.AGY_RECORDINGS ?? join(CHECKOUT, "../shared/agy-recordings");

/** A folder that is named or present counts, whatever it holds, so that a missing recording fails and never skips. */
export const hasRecordings = "AGY_RECORDINGS" in process.env || existsSync(RECORDINGS);

export function recording(name) {
  return readFileSync(join(RECORDINGS, name), "utf8");
}

export function needsRecordings(context) {
  context.skip(!hasRecordings, "needs recordings of agy: set AGY_RECORDINGS to their folder");
}

export const needsSandbox = (context) => needs(context, process.platform === "darwin" ? "sandbox-exec" : "bwrap");

export function needsConfinement(context) {
  context.skip(process.platform !== "linux", "needs Linux");
  needsSandbox(context);
}

/** Like `needs`, for something that is not a program on PATH. */
export function needsThat(context, isThere, what) {
  if (!isThere && process.env.CI) throw new Error(`CI must have ${what}`);
  context.skip(!isThere, `needs ${what}`);
}

export const needsGateway = (context) =>
  needsThat(context, hasGateway, "the gateway's dependencies: npm ci --prefix gateway");

export const needsPostgres = (context) => needsThat(context, POSTGRES, "PostgreSQL's server");

/** For a test that is not about the database, since PostgreSQL starts in a quarter of the embedded one's time. */
export async function postgresGateway(context, lab, env = {}) {
  needsGateway(context);
  needsPostgres(context);
  return gatewayIn(lab, { ...(await startPostgres(lab)), ...env });
}
