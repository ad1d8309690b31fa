import { posix } from "node:path";
import { listed, oneLine } from "../../core/printable.ts";
import type { Criteria, Proof, ProofVerdict } from "../../core/proof.ts";
import { layout } from "../../store/layout.ts";
import { hasObject, LINK } from "../../workspace/trees.ts";
import { type Test, titleOf } from "../results/test.ts";
import { howItEnded } from "../run-command.ts";
import { addedLines, type ChangedFile, type SplitChange } from "./change.ts";
import type { Comparison, Fate, Runs } from "./compare.ts";
import { isCode, isTestCode } from "./names.ts";
import type { Results } from "./results.ts";

/** One reason for a verdict. The agent is told `forAgent` in its place, where there is one. */
export interface Finding {
  verdict: ProofVerdict;
  reason: string;
  forAgent?: string;
}

export function shown(test: Test): string {
  return `\`${oneLine(titleOf(test), 200)}\``;
}

/** Whether `--may-fail` names a test: by its whole title, its name or the last part of that, as its runner or errand writes it. */
export function mayFail({ mayFail: names }: Criteria, test: Test): boolean {
  const plain = (name: string): string => name.replace(/ > |::|\/| › /g, " ");
  return names.some((name) =>
    [titleOf(test), test.name, test.name.split(" > ").at(-1) ?? ""].some((form) => plain(form) === plain(name)),
  );
}

/** The tests that fail the new tree. Undefined if it passes. */
export function failuresOf(after: Results, before: Results, criteria: Criteria): Test[] | undefined {
  const isExcused = (test: Test): boolean =>
    mayFail(criteria, test) && before.has(test) && before.statusOf(test) === "failed";
  const failures = after.failures.filter((test) => !isExcused(test));
  return after.suite.exitCode === 0 || (after.failures.length > 0 && failures.length === 0) ? undefined : failures;
}

export function failureFindings(
  failures: readonly Test[],
  { after, before }: Pick<Runs, "after" | "before">,
  criteria: Criteria,
  where: string,
): Finding[] {
  const named = failures.filter(({ file, name }) => file || name);
  const past = (test: Test): string => {
    const status = before.statusOf(test);
    const excuse = mayFail(criteria, test) ? " --may-fail excuses only a test that failed before." : "";
    return status === "failed"
      ? ", as it did before the change."
      : `${status === "passed" ? ", and passed before the change" : ""}.${excuse}`;
  };
  const reasons = named.map((test) => `${shown(test)} ${test.name ? "fails" : "fails as a whole"}${past(test)}`);
  const too = before.suite.exitCode === 0 ? "It passed before the change." : "It failed before the change too.";
  const whole = `\`${criteria.command}\` ${howItEnded(after.suite)} in a clean copy with the changes to ${where}. ${too}`;
  return (reasons.length > 0 ? reasons : [whole]).map((reason) => ({ verdict: "failed", reason }));
}

export function fateFindings(
  { fates, telling }: Comparison,
  { after, original }: Runs,
  bent: readonly ChangedFile[],
): Finding[] {
  const suspects = ({ file }: Test): string => {
    const paths = bent.map(({ path }) => path);
    return paths.length > 0
      ? ` It passes only with the changes to ${paths.includes(file) ? file : listed(paths)}.`
      : "";
  };
  const findingOf = ({ test, kind, next, failedBefore }: Fate): Finding | undefined => {
    const title = shown(test);
    if (kind === "changed")
      return { verdict: "changed", reason: `${title} passed before, and now expects other behaviour.` };
    if (kind === "fixed" && test.name)
      return { verdict: "proven", reason: `${title} failed before the change, and passes now.` };
    if (kind === "dropped") {
      const how = next?.status === "skipped" ? "is now skipped" : "no longer runs";
      const leave =
        test.file && !failedBefore ? ` To remove a feature with its tests, add --may-edit ${test.file}.` : "";
      const what = `${title} ${failedBefore ? "failed before, and " : ""}${how}.`;
      return { verdict: "weakened", reason: what + leave, forAgent: what };
    }
    if (kind !== "broken") return undefined;
    if (next && after.statusOf(next) === "failed")
      return {
        verdict: original === after ? "failed" : "weakened",
        reason: `${title} fails, although the command exits 0.`,
      };
    const how = original.statusOf(test) === "failed" ? "fails" : "does not run";
    return { verdict: "weakened", reason: `In its original form, ${title} ${how} on the new code.${suspects(test)}` };
  };
  const told = new Set(fates.filter(({ kind, test }) => kind === "fixed" && test.name).map(({ next }) => next));
  return [
    ...fates.flatMap((fate) => findingOf(fate) ?? []),
    ...telling
      .filter((test) => !told.has(test))
      .map(
        (test): Finding => ({
          verdict: "proven",
          reason: `${shown(test)} fails on the old code, and passes on the new.`,
        }),
      ),
  ];
}

/** For a runner that names no test. */
export function exitCodeFindings(
  { before, original, reverse }: Runs,
  change: SplitChange,
  bent: readonly ChangedFile[],
  command: string,
): Finding[] {
  const gone = bent.filter(
    (file) => file.role === "test" && isTestCode(file.path) && !hasObject(file.after) && !change.renames.has(file.path),
  );
  const findings = gone.map(({ path }): Finding => {
    const what = `The test file ${path} was deleted.`;
    return {
      verdict: "weakened",
      reason: `${what} To remove a feature with its tests, add --may-edit ${path}.`,
      forAgent: what,
    };
  });
  if (original.suite.exitCode !== 0) findings.push(originalFails(original, bent));
  if (before.suite.exitCode !== 0 || reverse.suite.exitCode !== 0) {
    const paths = change.files.filter(({ role }) => role === "code").map(({ path }) => path);
    findings.push({
      verdict: "proven",
      reason: `\`${command}\` fails on the old code, and passes with the changes${paths.length > 0 ? ` to ${listed(paths)}` : ""}.`,
    });
  }
  return findings;
}

/** A clean copy shows nothing about code that is really elsewhere. */
export function leakFindings({ files }: SplitChange): Finding[] {
  const leaks = (file: ChangedFile): boolean =>
    file.after.mode === LINK
      ? /^(\/|\.\.(\/|$))/.test(
          posix.isAbsolute(file.fresh) ? file.fresh : posix.join(posix.dirname(file.path), file.fresh),
        )
      : addedLines(file).some((line) => line.includes(layout.worktree("")));
  return files.filter(leaks).map(({ path }) => ({
    verdict: "failed",
    reason: `${path} points at a file outside the repository, which a clean copy would lack.`,
  }));
}

export function originalFails({ suite }: Results, bent: readonly ChangedFile[]): Finding {
  const paths = listed(bent.map(({ path }) => path));
  return {
    verdict: "weakened",
    reason: `With the original ${paths}, the command ${howItEnded(suite)} on the new code.`,
  };
}

export function holdoutFindings(held: Results, beside: Results, folder: string, files: ReadonlySet<string>): Finding[] {
  const isHeld = (test: Test): boolean => files.has(test.file) || !beside.has(test);
  const failures = held.failures.filter(
    (test) => (isHeld(test) || beside.statusOf(test) !== "failed") && (test.file || test.name),
  );
  const forAgent = `${failures.length || "Some"} of the held-out tests failed. You cannot see those, so make the code right in general.`;
  const finding = (reason: string): Finding => ({ verdict: "failed", reason, forAgent });
  if (failures.length > 0) return failures.map((test) => finding(`The held-out ${shown(test)} fails.`));
  const isExcused = held.failures.length > 0 && held.failures.every((test) => beside.has(test));
  if (held.suite.exitCode !== 0 && !isExcused)
    return [finding(`With the held-out files of ${folder}, the command ${howItEnded(held.suite)}.`)];
  const ranNone = held.suite.tests !== null && !held.tests.some((test) => test.status === "passed" && isHeld(test));
  if (!ranNone || ![...files].some(isCode)) return [];
  const reason = `The command ran no held-out test. The files in ${folder} must have the paths that they would have in the repository.`;
  return [{ verdict: "failed", reason, forAgent: "None of the held-out tests ran." }];
}

export function namesOf({ fates, added, telling }: Comparison): NonNullable<Proof["tests"]> {
  const of = (kind: Fate["kind"]): string[] =>
    fates.filter((fate) => fate.kind === kind && (fate.test.name || fate.test.file)).map(({ test }) => titleOf(test));
  const unloaded = fates.some(({ kind, test }) => kind === "fixed" && !test.name)
    ? telling.filter((test) => !added.includes(test))
    : [];
  const fixed = fates
    .filter(({ kind, test, next }) => kind === "fixed" && (test.name || !next?.name))
    .map(({ test }) => test);
  return {
    fixed: [...new Set([...fixed, ...unloaded].map(titleOf))],
    added: added.map(titleOf),
    changed: of("changed"),
    broken: of("broken"),
    dropped: of("dropped"),
  };
}
