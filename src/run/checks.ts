import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { CommandResult } from "../checks/run-command.ts";
import { Failure, type Problem } from "../core/failure.ts";
import { printable } from "../core/printable.ts";
import type { Check, Receipt } from "../core/receipt.ts";
import { shell } from "../shell/load.ts";
import { layout } from "../store/layout.ts";
import { lastChecksOf } from "../store/sessions.ts";
import { makeFolder } from "../system/files.ts";
import { howItEnded, runForJob, tailOf } from "./command.ts";
import type { Job } from "./job.ts";
import type { RunSpec } from "./spec.ts";

export type Failed = Check & CommandResult;

/** As dash, bash and zsh say it of a name that is on no PATH. */
const NOT_FOUND = /: ([^\s:/]+): (?:command )?not found$|command not found: ([^\s/]+)$/m;

/** Runs all of a run's checks in its workspace, under its deadline and sandbox, and returns those that failed. */
export async function runChecks(job: Job): Promise<Failed[]> {
  const { spec, recorder } = job;
  const failed: Failed[] = [];
  const round = (recorder.progress.receipt.fixes ?? 0) + 1;
  makeFolder(layout.run(job.id, "checks"));
  for (const [index, command] of spec.checks.entries()) {
    if (job.reason) break;
    const log = join(layout.run(job.id, "checks"), `${round}-${index + 1}.log`);
    recorder.record({ type: "check", command, status: "started" });
    const result = await runForJob(job, { command, log });
    const { exitCode } = result;
    const tail = exitCode === 0 ? undefined : tailOf(result);
    recorder.record({ type: "check", command, status: exitCode === 0 ? "passed" : "failed", exitCode, log, tail });
    if (exitCode !== 0) failed.push({ command, log, ...result });
  }
  return failed;
}

/** Throws if a check cannot start, whatever the agent does. Its workspace must be ready. */
export function requirePrograms(spec: RunSpec): void {
  const { checks, workspace, session, permissions, env } = spec;
  if (process.platform === "win32") return;
  for (const [index, command] of checks.entries()) {
    const { program, isLocal } = shell().missingProgram(command, workspace.path, env) ?? {};
    if (!program) continue;
    // The task may be to write that script, or to install it. So may an earlier check.
    const mayBeWritten = program.includes("/") && !existsSync(resolve(session.cwd, program));
    const mayBeInstalled = index > 0 || permissions.commands === "any" || permissions.allowCommands.length > 0;
    if (isLocal && (mayBeWritten || mayBeInstalled)) continue;
    throw new Failure("not_installed", `The check \`${command}\` cannot run, because there is no program ${program}.`, {
      remedy: wayToGet(program, spec),
    });
  }
}

/** The failure of a check that no change to the code can cure, if there is one. */
export function incurable(failed: readonly Failed[], spec: RunSpec): Problem | undefined {
  for (const check of failed.filter(({ exitCode }) => exitCode === 127)) {
    const [, first, program = first] = NOT_FOUND.exec(check.ending) ?? [];
    if (!program) continue;
    return {
      code: "check_failed",
      message: `${described(check)}: there is no program ${program}.`,
      remedy: wayToGet(program, spec),
    };
  }
  return undefined;
}

export function failureOf(failed: readonly Failed[], { fix }: RunSpec): Problem {
  return {
    code: "check_failed",
    message: `${failed.map(described).join("; ")}${fix ? `, after ${fix === 1 ? "1 fix" : `${fix} fixes`}` : ""}.`,
    remedy: `Read ${failed[0]?.log}, then continue the session.${fix ? "" : " --fix 2 sends a failure back to the agent, up to twice."}`,
  };
}

export function fixPrompt(failed: readonly Failed[]): string {
  const reports = failed.map(
    (check) => `${described(check)}. The end of its output:\n<output>\n${printable(check.ending)}\n</output>`,
  );
  return `${reports.join("\n\n")}\n\nFix the cause, without weakening the check. It will be run again.`;
}

/** The warning, if any, for a follow-up that changed files which its session's earlier checks have not seen. */
export function staleChecks({ id, session, checks }: RunSpec, changes: Receipt["changes"]): string[] {
  const earlier = changes?.length ? lastChecksOf(session.id, id) : [];
  const missed = earlier.filter(({ command }) => !checks.includes(command)).map(({ command }) => `\`${command}\``);
  return missed.length > 0
    ? [`This run changed files, and the session's checks were not run again: ${missed.join(", ")}.`]
    : [];
}

function described(check: Check): string {
  return `The check \`${check.command}\` ${howItEnded(check)}`;
}

function wayToGet(program: string, { workspace, setup }: RunSpec): string {
  if (!workspace.worktree) return `Install ${program}, or correct the check.`;
  return setup
    ? `Have "setup" in .errand.json install ${program}, and run \`errand trust\`. Or correct the check.`
    : "A worktree has none of your ignored files. Run `errand init` to have its dependencies installed, or name their folder in .worktreeinclude. Or correct the check.";
}
