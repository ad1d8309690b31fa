import { type CommandResult, runCommand } from "../checks/run-command.ts";
import type { SandboxPolicy } from "../sandbox/rules.ts";
import { confine } from "../sandbox/sandbox.ts";
import { markerOf } from "../system/platform/index.ts";
import type { Job } from "./job.ts";
import { limitsFile, PARENT_VARIABLE } from "./nesting.ts";

/** Runs a check or a set-up for a job, under its deadline and, by default, in its folder and its sandbox. */
export async function runForJob(
  job: Job,
  given: { command: string; log: string; cwd?: string; policy?: SandboxPolicy | null },
): Promise<CommandResult> {
  const { spec, recorder, scratch } = job;
  const { command, log, cwd = spec.workspace.path, policy = spec.sandboxPolicy } = given;
  const result = await runCommand({
    command,
    cwd,
    // The keeper's marker, so that recovery finds the command.
    env: { ...spec.env, [markerOf(job.keeper)]: "1", [PARENT_VARIABLE]: limitsFile(scratch) },
    log,
    secrets: job.secrets,
    deadline: spec.deadline,
    signal: job.signal,
    sandbox: confine(policy, scratch, spec.env),
    onRefusal: (host) => recorder.refused(host),
    graceMs: job.graceMs,
  });
  // The command's own timer may have rung just before the job's.
  if (result.exitCode === null && Date.now() >= spec.deadline) job.stopAtDeadline();
  return result;
}
