import { join, relative } from "node:path";
import type { Project } from "../config/project.ts";
import { Failure } from "../core/failure.ts";
import { DRIVERS } from "../drivers/index.ts";
import { sandboxForCopies } from "../sandbox/commands.ts";
import { checkHostNetwork, checkProcessList } from "../system/host.ts";
import { stoppedBy } from "../system/stop-signal.ts";
import { withTimeLimit } from "../system/timing.ts";
import { worktreeEnvironment } from "../workspace/ready/environment.ts";
import { settingsElsewhere } from "../workspace/settings.ts";
import { interactiveOf } from "./chat/interactive.ts";
import { codingSpec } from "./coding/resolve.ts";
import { LATE } from "./deadline.ts";
import { fillIn } from "./fill-in.ts";
import { checkNesting } from "./nesting.ts";
import { preflight } from "./preflight.ts";
import { type Program, probe } from "./probe.ts";
import { type Refusal, refuseFor } from "./refusal.ts";
import type { Caller, FullRequest } from "./request.ts";
import { requireSealable } from "./sealed.ts";
import type { RunSpec } from "./spec.ts";

/**
 * Turns a request into all that its keeper needs, or into the receipt of a run that cannot start here.
 * Only wrong usage throws.
 */
export async function resolve(request: FullRequest, caller: Caller, project: Project): Promise<RunSpec | Refusal> {
  const filled = await fillIn(request, project, caller);
  const limits = { env: filled.env, deadline: filled.deadline, signal: caller.signal };
  let program: Program | undefined;
  try {
    if (Date.now() >= filled.deadline) throw Failure.from(LATE);
    checkNesting(filled);
    checkHostNetwork(filled.env);
    if (filled.agent.coding) return await withGuard(await codingSpec(filled, filled.agent.coding), caller);
    checkProcessList();
    if (filled.sealed) requireSealable(filled.agent, filled.sealed);
    const mode = filled.chat ? interactiveOf(filled) : DRIVERS[filled.agent.driver];
    program = await probe(filled.agent, limits);
    const probed = { ...filled, program };
    return await withTimeLimit(filled.deadline - Date.now(), caller.signal, (signal) =>
      stoppedBy(signal, async () => {
        const { session, workspace, permissions, env, setup, test } = filled;
        const roots = { from: session.scope, to: workspace.root };
        const own = workspace.worktree ? worktreeEnvironment(env, roots, { hasSetup: Boolean(setup) }) : env;
        const spec = await preflight({ ...probed, env: own }, mode, limits);
        return withGuard(
          { ...spec, testSandbox: test && (await sandboxForCopies(session.scope, permissions, env)) },
          caller,
        );
      }),
    );
  } catch (error) {
    return refuseFor({ ...filled, program }, error, caller.signal);
  }
}

/** A run for a calling model may not change the settings of a host or of git. */
async function withGuard(spec: RunSpec, { grant }: Caller): Promise<RunSpec> {
  if (!grant || grant.autonomous) return spec;
  if (spec.permissions.edits !== "workspace") return { ...spec, isGranted: true };
  const { scope, cwd } = spec.session;
  const elsewhere = await settingsElsewhere(scope, [cwd]);
  return {
    ...spec,
    isGranted: true,
    guarded: elsewhere.map((path) => join(spec.workspace.root, relative(scope, path))),
  };
}
