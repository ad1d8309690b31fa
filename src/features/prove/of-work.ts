import { join, relative } from "node:path";
import type { Judged } from "../../checks/proof/verdict.ts";
import { type Project, projectAt } from "../../config/project.ts";
import { permissionsOf } from "../../core/permissions.ts";
import type { ProofOptions } from "../../core/request.ts";
import { criteriaOf, type Judging, noTest } from "../../run/criteria.ts";
import { deadlineOf } from "../../run/deadline.ts";
import { keptIgnored } from "../../run/proof.ts";
import { readSession, recordsOf } from "../../store/sessions.ts";
import type { Work } from "../../workspace/work.ts";
import { proveAlone, type Standalone } from "./standalone.ts";

export type ProvingOptions = ProofOptions &
  Pick<Standalone, "signal" | "onRun" | "folder"> &
  Partial<Pick<Standalone, "project">> & { timeoutMs?: number | undefined };

export function proveWork(work: Work, options: ProvingOptions, subject: Standalone["subject"]): Promise<Judged> {
  const limits = limitsOfWork(work, options);
  return proveAlone({ ...limits, subject, test: requireTest(options, testOfWork(work), limits.project) });
}

/** The test of a run's session, if it has one. */
export function testOfWork({ record }: Work): Judging | undefined {
  return readSession(record.draft.session)?.habits.test || undefined;
}

/** What anything made of a run's work runs under. An agent wrote that, so it gets no more than its session had. */
export function limitsOfWork({ record, state }: Work, options: ProvingOptions): Omit<Standalone, "test" | "subject"> {
  const { session: id, posture } = record.draft;
  const session = readSession(id);
  const cwd = join(state.root, relative(record.scope, session?.cwd ?? record.scope));
  const project = options.project ?? projectAt({ scope: state.root, cwd });
  const { config } = project;
  const { sandbox, allowHosts = [], allowEnv = [] } = session?.habits ?? {};
  const allowed = { allowHosts: [...config.allowHosts, ...allowHosts], allowEnv: [...config.allowEnv, ...allowEnv] };
  const postures = recordsOf(id).map(({ draft }) => draft.posture.name);
  return {
    project,
    permissions: permissionsOf(postures.find((each) => permissionsOf(each).confined) ?? posture.name, {
      ...allowed,
      sandbox,
    }),
    ignored: keptIgnored(id),
    deadline: deadlineOf(options),
    folder: options.folder,
    signal: options.signal,
    onRun: options.onRun,
  };
}

export function requireTest(options: ProofOptions, last: Judging | undefined, project: Project): Judging {
  const test = criteriaOf(options, last, project, [project.cwd]);
  if (test) return test;
  throw noTest(["There is no test to prove this with.", ...project.warnings].join(" "));
}
