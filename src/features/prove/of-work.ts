import { join, relative } from "node:path";
import { type Project, projectAt } from "../../config/project.ts";
import { permissionsOf } from "../../core/permissions.ts";
import type { Proof } from "../../core/proof.ts";
import type { ProofOptions } from "../../core/request.ts";
import { criteriaOf, type Judging, noTest } from "../../run/criteria.ts";
import { deadlineOf } from "../../run/deadline.ts";
import { keptIgnored } from "../../run/proof.ts";
import { readSession, recordsOf } from "../../store/sessions.ts";
import type { Work } from "../../workspace/work.ts";
import { proveAlone, type Standalone } from "./standalone.ts";

type Options = ProofOptions & Pick<Standalone, "signal" | "onRun"> & { timeoutMs?: number | undefined };

/** Proves something made of a run's work. An agent wrote that, so it gets no more than its session had. */
export function proveWork({ record, state }: Work, options: Options, subject: Standalone["subject"]): Promise<Proof> {
  const { session: id, posture } = record.draft;
  const session = readSession(id);
  const project = projectAt({
    scope: state.root,
    cwd: join(state.root, relative(record.scope, session?.cwd ?? record.scope)),
  });
  const { config } = project;
  const { sandbox, allowHosts = [], allowEnv = [], test } = session?.habits ?? {};
  const allowed = { allowHosts: [...config.allowHosts, ...allowHosts], allowEnv: [...config.allowEnv, ...allowEnv] };
  const postures = recordsOf(id).map(({ draft }) => draft.posture.name);
  return proveAlone({
    project,
    test: requireTest(options, test || undefined, project),
    permissions: permissionsOf(postures.find((each) => permissionsOf(each).confined) ?? posture.name, {
      ...allowed,
      sandbox,
    }),
    subject,
    ignored: keptIgnored(id),
    deadline: deadlineOf(options),
    signal: options.signal,
    onRun: options.onRun,
  });
}

export function requireTest(options: ProofOptions, last: Judging | undefined, project: Project): Judging {
  const test = criteriaOf(options, last, project, [project.cwd]);
  if (test) return test;
  throw noTest(["There is no test to prove this with.", ...project.warnings].join(" "));
}
