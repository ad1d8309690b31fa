import { cpSync, lstatSync } from "node:fs";
import { join } from "node:path";
import type { Criteria, ProofRun } from "../../core/proof.ts";
import type { Secrets } from "../../core/secrets.ts";
import type { SandboxPolicy } from "../../sandbox/rules.ts";
import { confine } from "../../sandbox/sandbox.ts";
import { makeFolder, remove } from "../../system/files.ts";
import { newId } from "../../system/ids.ts";
import { worktreeEnvironment } from "../../workspace/ready/environment.ts";
import { liesIn } from "../../workspace/ready/relocate.ts";
import { Collector, junitTests } from "../results/collector.ts";
import type { Test } from "../results/test.ts";
import { type CommandResult, runCommand } from "../run-command.ts";
import type { CopyPlan } from "./copies.ts";

/** All that a proof's commands run under. */
export interface Conditions extends CopyPlan {
  /** Where the test command runs, relative to the repository's top. */
  cwd: string;
  env: Record<string, string>;
  /** It needs no rule for the copies. */
  policy: SandboxPolicy | null;
  secrets: Secrets;
  deadline: number;
  graceMs: number;
  /** The folder for the logs, which outlast the proof. */
  logs: string;
  onRefusal?(host: string): void;
}

/** One run of the test command. */
export interface Suite extends CommandResult {
  name: ProofRun["name"];
  log: string;
  /** Null if the runner names none. */
  tests: Test[] | null;
  ms: number;
}

export interface Limits {
  signal: AbortSignal;
  /** It is stopped after this long, though the deadline is later. */
  mostMs?: number | undefined;
}

/** Runs the tests in the copy at `root`. */
export async function runSuite(
  name: Suite["name"],
  root: string,
  criteria: Criteria,
  conditions: Conditions,
  limits: Limits,
): Promise<Suite> {
  const { command, junit, holdout } = criteria;
  if (name === "holdout" && holdout) layOver(holdout, root);
  // One that the change itself has brought along would be no result.
  if (junit && liesIn(root, junit)) remove(join(root, junit));
  const reports = join(conditions.folder, "reports", newId());
  const collector = new Collector(reports);
  const log = join(conditions.logs, `${name}-${newId()}.log`);
  const cwd = join(root, conditions.cwd);
  makeFolder(cwd);
  const started = Date.now();
  // The project's own report may rest on a reporter that errand's would displace.
  const adapt = (env: Record<string, string>): Record<string, string> => ({
    CI: "true",
    ...(junit ? env : collector.environment(env)),
  });
  const result = await runInCopy({ command, root, cwd, log, writable: [reports], adapt }, conditions, limits);
  const collected = collector.finish(root);
  return {
    ...result,
    name,
    log,
    tests: junit ? junitTests(join(root, junit), root) : collected,
    ms: Date.now() - started,
  };
}

/** Runs a command that may write only its own copy, where there is a sandbox. */
export function runInCopy(
  given: {
    command: string;
    root: string;
    cwd: string;
    log: string;
    writable?: string[];
    adapt?(env: Record<string, string>): Record<string, string>;
  },
  { env, policy, repository, setup, folder, secrets, deadline, graceMs, logs, onRefusal }: Conditions,
  { signal, mostMs = Number.POSITIVE_INFINITY }: Limits,
): Promise<CommandResult> {
  const { command, root, cwd, log, writable = [], adapt = (own) => own } = given;
  const own = policy && {
    ...policy,
    writable: [root, ...writable],
    readOnly: [...policy.readOnly, join(root, ".git")],
  };
  makeFolder(logs);
  return runCommand({
    command,
    cwd,
    env: adapt(
      worktreeEnvironment(env, { from: repository.root, to: root }, { hasSetup: setup !== undefined, isClean: true }),
    ),
    log,
    secrets,
    deadline: Math.min(deadline, Date.now() + mostMs),
    signal,
    sandbox: confine(own, scratchIn(folder), env),
    onRefusal,
    graceMs,
  });
}

/** Not the agent's, whose caches it could have filled with anything. */
export function scratchIn(folder: string): string {
  return join(folder, "scratch");
}

function layOver(holdout: string, root: string): void {
  cpSync(holdout, root, {
    recursive: true,
    dereference: true,
    filter(_, target) {
      // A link that the change has put there must not lead the copy elsewhere.
      const stats = target === root ? undefined : lstatSync(target, { throwIfNoEntry: false });
      if (stats && !stats.isDirectory()) remove(target);
      return true;
    },
  });
}
