import * as z from "zod/mini";
import { Failure } from "../core/failure.ts";
import type { RunHandle } from "../core/handle.ts";
import { mention } from "../core/printable.ts";
import type { Receipt } from "../core/receipt.ts";
import { REQUEST_FIELDS } from "../core/request.ts";
import { phrase } from "../core/validation.ts";
import { judgeMerged } from "../features/land/judge.ts";
import { commitToBranch } from "../features/land/one-run.ts";
import { describeSetback, leftMarkers, repairRequest, type Setback } from "../features/land/setback.ts";
import { warningsOf } from "../features/land/warnings.ts";
import { type Gate, notProved, passGate } from "../features/prove/gate.ts";
import { mergedWork } from "../features/prove/subject.ts";
import { needsGit } from "../run/project-commands.ts";
import { fromBytes } from "../system/git.ts";
import { repositoryAt } from "../system/repository.ts";
import { freeDependencies } from "../workspace/ready/readiness.ts";
import { submoduleWork } from "../workspace/submodules.ts";
import { pathsOf } from "../workspace/trees.ts";
import type { Base } from "../workspace/update.ts";
import type { Work } from "../workspace/work.ts";
import { diff, finishedWork, move, requirePlace, type Transferred } from "./changes.ts";
import { flag, validOptions, WHERE, type Where } from "./options.ts";
import { startRun } from "./run.ts";

export interface ApplyOptions extends Where {
  /** Applies it even if its proof has not passed. */
  force?: boolean;
  /** First proves the user's tree, or the branch, with the work merged in, by this command. */
  test?: string;
  /** For that proof, and for the run of `resolve`. Default: 30 minutes. */
  timeoutMs?: number;
  /** Commits the work to this branch instead, which starts from HEAD if it is new. No file of the user's changes. */
  branch?: string;
  /** If the work conflicts, or fails its test once merged, its author first puts that right. */
  resolve?: boolean;
  /** Writes a conflict into the files, for the user to settle. */
  markers?: boolean;
}

/** @internal How a surface takes part in an apply. */
export interface Attendant extends Pick<Gate, "signal" | "onRun"> {
  /** Hears what a person should know, before any file changes. */
  warn?(warnings: string[]): void;
  /** Waits for the run of `resolve`. */
  follow?(handle: RunHandle, why: string): Promise<Receipt>;
}

type Applying = ApplyOptions & Attendant;

/** The result of one try, or why there is none and what the author's worktree would have to be brought up to. */
type Attempt = Omit<Transferred, "run"> | { setback: Setback; base: Base };

/** Merges a run's work into the user's tree as it is now. On a conflict, or if its proof has not passed, it throws, and nothing is changed. */
export async function apply(reference: string, options: ApplyOptions = {}): Promise<Transferred> {
  const shape = {
    ...{ force: flag, resolve: flag, markers: flag, test: z.optional(phrase), branch: z.optional(phrase) },
    ...{ timeoutMs: REQUEST_FIELDS.timeoutMs, ...WHERE },
  };
  return applyAttended(reference, validOptions(shape, options));
}

/** @internal */
export async function applyAttended(reference: string, options: Applying): Promise<Transferred> {
  const { cwd, branch, resolve, markers, test, timeoutMs, signal, follow = (handle) => handle.wait() } = options;
  if (markers && (branch || resolve || test))
    throw usage(
      "--markers leaves a conflict in your files, so it cannot go with --branch, --resolve or --test.",
      "Choose one way.",
    );
  const { record, work } = await finishedWork(reference, { cwd });
  const { run, session, workspace } = record.draft;
  if (resolve && !workspace.worktree)
    throw usage(`Run ${run} had no worktree in which its agent could settle a conflict.`, "Use --markers instead.");
  if (!work) return { run, changes: [], ...(branch && { branch, commit: null }) };
  const result = await (branch ? toBranch(work, branch, options) : toFiles(work, options));
  if (!("setback" in result)) return { run, ...result };

  const why = describeSetback(result.setback, branch ?? "your files");
  if (!resolve) throw refusal(work, result.setback, why, branch);
  const request = { ...repairRequest(session, result.setback, result.base), title: why, test, timeoutMs };
  const receipt = await follow(await startRun(request, { signal }), why);
  if (receipt.outcome !== "completed") {
    const { code = "cancelled", message = `It is still ${receipt.outcome}.`, remedy } = receipt.error ?? {};
    throw new Failure(code, `Nothing was applied, because run ${receipt.run} did not put it right. ${message}`, {
      remedy: remedy ?? `Apply it once \`errand wait ${receipt.run}\` returns.`,
    });
  }
  return { ...(await applyAttended(receipt.run, { ...options, resolve: false })), run, resolvedBy: receipt.run };
}

async function toFiles(work: Work, options: Applying): Promise<Attempt> {
  const { session, workspace } = work.record.draft;
  const { resolve, markers, force } = options;
  const { proof: merged, setback } = await judgeBeforeApply(work, options);
  if (setback && (resolve || !(force || markers))) return { setback, base: {} };
  const leftOut = workspace.worktree ? pathsOf(await submoduleWork(session)) : [];
  // A proof of the merged tree takes the place of the work's own.
  const { proof, warnings } = merged ? { proof: merged, warnings: merged.warnings } : await passGate(work, options);
  const notes = [...warnings, ...(await warningsOf(work))];
  options.warn?.(notes);
  const { changes, conflicts, unmarked } = await move(work, "apply", markers);
  const kept = mention("These are not text, or one side deleted them, so they have no markers", unmarked);
  options.warn?.(kept);
  // The work is in, whatever becomes of this.
  if (workspace.worktree && changes.length > 0) await freeDependencies(session).catch(() => {});
  return { changes, ...(proof && { proof }), ...nonEmpty({ conflicts, leftOut, warnings: [...notes, ...kept] }) };
}

/** Only `resolve` looks ahead. Any other apply meets a conflict as it merges. */
async function judgeBeforeApply(work: Work, options: Applying): ReturnType<typeof judgeMerged> {
  const setback = await leftMarkers(work);
  if (setback || !options.resolve) return { setback };
  const repository = await repositoryAt(requirePlace(work).state.root);
  if (!repository) throw needsGit(work.state.root);
  const merged = await mergedWork(work, repository);
  if ("conflicts" in merged) return { setback: { kind: "conflict", files: merged.conflicts } };
  return merged.before === merged.after ? {} : judgeMerged(work, merged, options);
}

async function toBranch(work: Work, branch: string, options: Applying): Promise<Attempt> {
  const result = await commitToBranch(requirePlace(work), branch, options);
  if ("setback" in result) return result;
  const { commit, changes, proof } = result;
  const { leftOut } = await diff(work.record.draft.run, { cwd: work.state.root });
  const warnings = [
    ...(commit && !proof ? ["There is no test, so nothing is proved."] : []),
    ...(proof?.passed === false ? [`The verdict is ${proof.verdict}, as the commit says.`] : (proof?.warnings ?? [])),
    ...(await warningsOf(work)),
  ];
  options.warn?.(warnings);
  return { branch, commit, changes, ...(proof && { proof }), ...nonEmpty({ leftOut, warnings }) };
}

function refusal({ record: { draft } }: Work, setback: Setback, why: string, branch: string | undefined): Failure {
  if (!("files" in setback)) return notProved(draft.run, why);
  const own = "If the work builds on uncommitted changes of yours, commit those first.";
  const remedy = [
    branch && setback.kind === "conflict" && own,
    draft.workspace.worktree && "`errand apply` with --resolve has the agent settle it.",
  ];
  return new Failure("conflict", `Nothing was changed. ${why}`, {
    remedy: remedy.filter(Boolean).join(" "),
    files: setback.files.map(fromBytes),
  });
}

function nonEmpty(lists: Record<string, string[]>): Record<string, string[]> {
  return Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0));
}

function usage(message: string, remedy: string): Failure {
  return new Failure("usage", message, { remedy });
}
