import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { splitChange } from "../checks/proof/change.ts";
import { type CommandResult, howItEnded, tailOf } from "../checks/run-command.ts";
import { Failure, type Problem } from "../core/failure.ts";
import { mention, printable } from "../core/printable.ts";
import type { Check, Receipt } from "../core/receipt.ts";
import type { RunRequest } from "../core/request.ts";
import { shell } from "../shell/load.ts";
import { layout } from "../store/layout.ts";
import { readRun } from "../store/runs.ts";
import { lastChecksOf, readSession } from "../store/sessions.ts";
import { makeFolder } from "../system/files.ts";
import { slashed } from "../system/paths.ts";
import { withTreesOf } from "../workspace/apply-state.ts";
import { pathsOf } from "../workspace/trees.ts";
import { spanOf, workOf } from "../workspace/work.ts";
import { runForJob } from "./command.ts";
import type { Job } from "./job.ts";
import type { RunSpec } from "./spec.ts";

export type Failed = Check & CommandResult;

/** As dash, bash and zsh say it of a name that is on no PATH. */
const NOT_FOUND = /: ([^\s:/]+): (?:command )?not found$|command not found: ([^\s/]+)$/m;

/** Runs all of a run's checks in its workspace, under its deadline and sandbox, and returns those that failed. */
export async function runChecks(job: Job, round: number): Promise<Failed[]> {
  const { spec, recorder } = job;
  const failed: Failed[] = [];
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

export function failureOf(failed: readonly Failed[], spec: RunSpec): Problem {
  const { fix } = spec;
  return {
    code: "check_failed",
    message: `${failed.map(described).join("; ")}${fix ? `, after ${fix === 1 ? "1 fix" : `${fix} fixes`}` : ""}.`,
    remedy: `Read ${failed[0]?.log}. ${wayOn(spec)}`,
  };
}

/** What to do about work that has failed. */
export function wayOn({ fix }: RunSpec): string {
  return `Continue the session to put it right.${fix ? "" : " With --fix 2, a failure goes back to the agent up to twice."}`;
}

/** The warning, if any, for checks that rest on tests or a harness which the run itself has changed. */
export async function bentChecks({ id, spec }: Job, changes: Receipt["changes"]): Promise<string[]> {
  const record = changes?.length && spec.checks.length > 0 ? readRun(id) : undefined;
  const work = record && (await workOf(record));
  if (!work) return [];
  const { base, tip } = await spanOf(work);
  const command = { command: spec.checks.join("\n"), cwd: slashed(relative(spec.workspace.root, spec.workspace.path)) };
  const { files } = await withTreesOf(work.file, work.state, (git) => splitChange(git, [base, tip], command));
  const own = new Set(pathsOf(changes));
  const bent = files.filter(({ role, path }) => role !== "code" && own.has(path)).map(({ path }) => path);
  return mention(
    "The checks ran on tests or a harness that this run changed, which `errand prove` would examine",
    bent,
  );
}

export function fixPrompt(failed: readonly Failed[]): string {
  const reports = failed.map(
    (check) => `${described(check)}. The end of its output:\n<output>\n${printable(check.ending)}\n</output>`,
  );
  return `${reports.join("\n\n")}\n\nFix the cause, without weakening the check. It will be run again.`;
}

/** The part of a follow-up that puts it under its session's checks and test, with one try at a failure. */
export function judgedAgain(session: string): Pick<RunRequest, "session" | "checks" | "fix"> {
  const checks = lastChecksOf(session).map(({ command }) => command);
  return { session, checks, fix: checks.length > 0 || readSession(session)?.habits.test ? 1 : 0 };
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
