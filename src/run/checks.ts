import { join } from "node:path";
import { type CommandResult, runCommand } from "../checks/run-command.ts";
import type { Problem } from "../core/failure.ts";
import { printable } from "../core/printable.ts";
import type { Check } from "../core/receipt.ts";
import { confine } from "../sandbox/sandbox.ts";
import { layout } from "../store/layout.ts";
import { makeFolder } from "../system/files.ts";
import { markerOf } from "../system/platform/index.ts";
import type { Job } from "./job.ts";
import { limitsFile, PARENT_VARIABLE } from "./nesting.ts";

export type Failed = Check & CommandResult;

/** Runs all of a run's checks in its workspace, under its deadline and sandbox, and returns those that failed. */
export async function runChecks(job: Job): Promise<Failed[]> {
  const { spec, recorder, scratch } = job;
  const failed: Failed[] = [];
  const round = (recorder.progress.receipt.fixes ?? 0) + 1;
  makeFolder(layout.run(job.id, "checks"));
  for (const [index, command] of spec.checks.entries()) {
    if (job.reason) break;
    const log = join(layout.run(job.id, "checks"), `${round}-${index + 1}.log`);
    recorder.record({ type: "check", command, status: "started" });
    const { exitCode, ending } = await runCommand({
      command,
      cwd: spec.workspace.path,
      // The keeper's marker, so that recovery finds the check.
      env: { ...spec.env, [markerOf(job.keeper)]: "1", [PARENT_VARIABLE]: limitsFile(scratch) },
      log,
      secrets: job.secrets,
      deadline: spec.deadline,
      signal: job.signal,
      sandbox: confine(spec.sandboxPolicy, scratch),
      graceMs: job.graceMs,
    });
    // The command's own timer may have rung just before the job's.
    if (exitCode === null && Date.now() >= spec.deadline) job.stopAtDeadline();
    recorder.record({ type: "check", command, status: exitCode === 0 ? "passed" : "failed", exitCode, log });
    if (exitCode !== 0) failed.push({ command, exitCode, log, ending });
  }
  return failed;
}

export function failureOf(failed: readonly Failed[]): Problem {
  return {
    code: "check_failed",
    message: `${failed.map(described).join("; ")}.`,
    remedy: `Read ${failed[0]?.log}, then continue the session, or run again with --fix.`,
  };
}

export function fixPrompt(failed: readonly Failed[]): string {
  const reports = failed.map(
    (check) => `${described(check)}. The end of its output:\n<output>\n${printable(check.ending)}\n</output>`,
  );
  return `${reports.join("\n\n")}\n\nFix the cause, without weakening the check. It will be run again.`;
}

function described({ command, exitCode }: Check): string {
  return `The check \`${command}\` ${exitCode === null ? "was killed" : `exited with code ${exitCode}`}`;
}
