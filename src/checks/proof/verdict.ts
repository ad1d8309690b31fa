import { readdirSync } from "node:fs";
import { posix } from "node:path";
import type { Failure } from "../../core/failure.ts";
import { listed, printable } from "../../core/printable.ts";
import { type Criteria, PROOF_VERDICTS, type Proof, type ProofRun } from "../../core/proof.ts";
import { loadBundle } from "../../system/install.ts";
import { slashed } from "../../system/paths.ts";
import { hasObject } from "../../workspace/trees.ts";
import { type Test, titleOf } from "../results/test.ts";
import { tailOf } from "../run-command.ts";
import type { SplitChange } from "./change.ts";
import { compare, type Runs } from "./compare.ts";
import {
  exitCodeFindings,
  type Finding,
  failureFindings,
  failuresOf,
  fateFindings,
  holdoutFindings,
  leakFindings,
  mayFail,
  namesOf,
  originalFails,
  shown,
} from "./findings.ts";
import { hadNoTests } from "./first-tests.ts";
import type { Results } from "./results.ts";

/** A proof, and what may be sent back to the agent if it has not passed. That names no held-out test. */
export interface Judged {
  proof: Proof;
  feedback: string;
}

const MOST_REASONS = 20;
export const NO_NAMES =
  'The runner names no tests, so this is judged by exit codes alone, and a skipped test goes unseen. Name its JUnit file as "junit" in .errand.json.';
const NO_OLD_TESTS = "The old tree has no tests for this command, so the new tests and harness are the only judge.";

/** Tells the paths that `--may-edit` names, from the repository's top or from `cwd`. A name without a slash counts at any depth. */
export function mayEditTest({ mayEdit }: Criteria, cwd: string): (path: string) => boolean {
  if (mayEdit.length === 0) return () => false;
  const globs = mayEdit
    .flatMap((glob) => [posix.normalize(glob), posix.join(cwd, glob), ...(glob.includes("/") ? [] : [`**/${glob}`])])
    .flatMap((glob) => [glob, posix.join(glob, "**")]);
  const matches = loadBundle<typeof import("picomatch")>("glob")(globs, { dot: true });
  return (path) => path !== "" && matches(path);
}

/** For a new tree whose set-up fails, where the old one's does not. */
export function unready({ message }: Failure, change: SplitChange, criteria: Criteria): Judged {
  const [first, ...output] = message.split("\n");
  const reason = `With the changes to ${changedIn(change)}: ${first}`;
  return concluded([{ verdict: "failed", reason, forAgent: [reason, ...output].join("\n") }], {
    change,
    criteria,
    runs: [],
    tests: null,
  });
}

/** For a new tree that has failed, and was then run `again`. */
export function judgeFailure(
  runs: Record<"before" | "after" | "again", Results>,
  change: SplitChange,
  criteria: Criteria,
): Judged {
  const { before, after, again } = runs;
  const failures = failuresOf(after, before, criteria) ?? [];
  const named = failures.filter(({ file, name }) => file || name);
  const subjects =
    named.length > 0 ? named.map(shown) : [`\`${criteria.command}\`, with the changes to ${changedIn(change)},`];
  const flaky = subjects.map(
    (subject): Finding => ({ verdict: "flaky", reason: `${subject} failed, and then passed on the same code.` }),
  );
  const findings = failuresOf(again, before, criteria)
    ? failureFindings(failures, runs, criteria, changedIn(change))
    : flaky;
  const broken = before.tests
    .filter((test) => test.status === "passed" && after.statusOf(test) === "failed")
    .map(titleOf);
  const tests =
    after.suite.tests || before.suite.tests ? { fixed: [], added: [], changed: [], broken, dropped: [] } : null;
  return concluded(findings, { change, criteria, runs: [after, again, before], tests, output: after.suite.ending });
}

/** For a new tree whose own tests pass. */
export function judgePass(
  runs: Runs & { holdout: Results | undefined },
  change: SplitChange,
  criteria: Criteria,
  mayEdit: (path: string) => boolean,
): Judged {
  const { before, after, original, reverse, holdout } = runs;
  const bent = change.files.filter(({ role, path }) => role !== "code" && !mayEdit(path));
  const all = [...new Set([after, before, original, reverse, ...(holdout ? [holdout] : [])])];
  const findings = holdout
    ? holdoutFindings(
        holdout,
        original.suite.exitCode === 0 ? original : after,
        criteria.holdout ?? "",
        filesIn(criteria.holdout ?? ""),
      )
    : [];
  findings.push(...leakFindings(change));
  const isNew = hadNoTests(runs, change, criteria.command);
  const warnings = [
    ...(isNew ? [NO_OLD_TESTS] : []),
    ...(before.suite.exitCode === null ? ["The old tree's tests did not end, and count as failing."] : []),
  ];

  // A script that only exits is one test to node:test, and never has a result of its own.
  const hasNames = [before, after, original].some(({ suite }) =>
    suite.tests?.some(({ name, status }) => name || status === "passed"),
  );
  if (!hasNames && after.suite.tests?.length !== 0) {
    findings.push(
      ...exitCodeFindings(isNew ? { ...runs, original: after, before: after } : runs, change, bent, criteria.command),
    );
    return concluded(findings, { change, criteria, runs: all, tests: null, warnings: [...warnings, NO_NAMES] });
  }

  const isExcused = (test: Test): boolean =>
    isNew ||
    mayEdit(test.file) ||
    (mayFail(criteria, test) && before.statusOf(test) === "failed" && after.statusOf(test) === "failed");
  const comparison = compare(runs, change, isExcused);
  const { fates } = comparison;
  findings.push(...fateFindings(comparison, runs, bent));
  if (before.suite.exitCode === null && original.suite.exitCode === 0) {
    const reason = `\`${criteria.command}\` hangs on the old code, and ends with the changes to ${changedIn(change)}.`;
    findings.push({ verdict: "proven", reason });
  }
  const followed = new Set(fates.map(({ next }) => next));
  for (const test of after.tests.filter(
    (each) =>
      !followed.has(each) &&
      before.statusOf(each) !== each.status &&
      !(each.status === "failed" && mayFail(criteria, each)),
  )) {
    if (test.status === "failed")
      findings.push({ verdict: "failed", reason: `${shown(test)} fails, although the command exits 0.` });
    if (test.status === "unfinished")
      findings.push({ verdict: "failed", reason: `${shown(test)} did not finish: its process ended early.` });
  }
  if (!after.tests.some(({ status }) => status === "passed")) {
    const isSkipped =
      fates.length > 0 && after.tests.length > 0 && after.tests.every(({ status }) => status === "skipped");
    const reason = `\`${criteria.command}\` runs no test, with the changes to ${changedIn(change)}.`;
    if (!isSkipped) findings.unshift({ verdict: "failed", reason });
  }
  // The original tests alone may well miss a target for coverage. Any other failure there has some other cause.
  const named = new Set([...before.tests, ...after.tests].map(({ file }) => file));
  const unnamed = bent.filter((file) => file.role === "harness" || (hasObject(file.before) && !named.has(file.path)));
  if (!isNew && original.suite.exitCode !== 0 && original.failures.length === 0 && unnamed.length > 0)
    findings.push(originalFails(original, unnamed));
  const unreached = fates.filter(({ kind }) => kind === "unreached").map(({ test }) => shown(test));
  if (unreached.length > 0) warnings.push(`The runner stopped before the original form of ${listed(unreached)}.`);
  const excused = after.failures.filter((test) => mayFail(criteria, test)).map(shown);
  if (excused.length > 0) warnings.push(`These fail, as they are allowed to: ${listed(excused)}.`);
  return concluded(findings, { change, criteria, runs: all, tests: namesOf(comparison), warnings });
}

interface Grounds {
  change: SplitChange;
  criteria: Criteria;
  runs: Results[];
  tests: Proof["tests"];
  warnings?: string[];
  /** The end of what the failing tests printed. */
  output?: string;
}

function concluded(
  findings: readonly Finding[],
  { change, criteria, runs, tests, warnings = [], output }: Grounds,
): Judged {
  const rank = ({ verdict }: Finding): number => PROOF_VERDICTS.indexOf(verdict);
  const faults = findings.filter(({ verdict }) => verdict !== "proven").sort((a, b) => rank(b) - rank(a));
  const none: Finding = {
    verdict: "unbroken",
    reason: `The tests pass, but none of them tells the changes to ${changedIn(change)} from the old code.`,
  };
  const decisive = [faults, findings, [none]].find((each) => each.length > 0) ?? [];
  const { verdict } = decisive[0] ?? none;
  const passed = verdict === "proven" || verdict === "unbroken" || (verdict === "changed" && !criteria.keepTests);
  const shortened = (all: string[]): string[] => {
    const reasons = [...new Set(all)];
    return reasons.length > MOST_REASONS
      ? [
          ...reasons.slice(0, MOST_REASONS),
          `The proof's \`tests\` name ${reasons.length - MOST_REASONS} more like these.`,
        ]
      : reasons;
  };
  const isChanged = passed && verdict === "changed";
  const told = shortened(decisive.map(({ reason, forAgent = reason }) => forAgent)).map((reason) => `- ${reason}`);
  return {
    proof: {
      verdict,
      passed,
      command: criteria.command,
      reasons: shortened(decisive.map(({ reason }) => reason)),
      warnings: [
        ...(isChanged
          ? [
              `These tests now expect other behaviour, so check that the task asked for it: ${listed(tests?.changed ?? [])}.`,
            ]
          : []),
        ...warnings,
      ],
      tests,
      runs: runs.map(summaryOf),
      before: change.before,
      after: change.after,
    },
    feedback: [...told, ...(output ? [`The end of its output:\n<output>\n${printable(output)}\n</output>`] : [])].join(
      "\n",
    ),
  };
}

function summaryOf({ suite, failures }: Results): ProofRun {
  const { name, exitCode, log, tests } = suite;
  const count = (status: Test["status"]): number | null =>
    tests?.filter((test) => test.status === status).length ?? null;
  const tail = name === "after" && exitCode !== 0 ? { tail: tailOf(suite) } : {};
  return {
    name,
    exitCode,
    passed: count("passed"),
    failed: tests && failures.length,
    skipped: count("skipped"),
    log,
    ...tail,
  };
}

function changedIn({ files }: SplitChange): string {
  return listed(files.map(({ path }) => path)) || "no file";
}

function filesIn(folder: string): Set<string> {
  return new Set(readdirSync(folder, { recursive: true, encoding: "utf8" }).map(slashed));
}
