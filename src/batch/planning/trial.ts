import type { Project } from "../../config/project.ts";
import { Failure, problemOf } from "../../core/failure.ts";
import { routeToKeeper } from "../../features/gateway/route.ts";
import type { Caller, FullRequest } from "../../run/request.ts";
import { resolve } from "../../run/resolve.ts";
import type { RunSpec } from "../../run/spec.ts";
import { findSandbox } from "../../sandbox/find.ts";
import { shell } from "../../shell/load.ts";
import { agentOf, type Plan } from "../plan.ts";
import type { Mistake, Task } from "../tasks/task.ts";

type Draft = Pick<Plan, "options" | "preamble" | "tasks" | "fallback">;

/** Resolves a run for each of a batch's agents, and starts none. It throws if one would be refused. */
export async function tryRuns(
  draft: Draft,
  mistake: Mistake,
  project: Project,
  caller: Caller,
): Promise<Pick<Plan, "test" | "checks" | "permissions" | "warnings">> {
  const { options, tasks, fallback } = draft;
  for (const task of tasks) checkOwnTest(task, mistake, project, caller);
  const { model, effort, ...shared } = options;
  const [first = "", ...others] = new Set([...tasks.map((task) => agentOf(draft, task)), ...fallback]);
  const resolveFor = async (agent: string): Promise<RunSpec> => {
    const request: FullRequest = {
      ...(agent === options.agent ? options : shared),
      agent,
      prompt: "-",
      worktree: true,
    };
    const spec = await resolve(await routeToKeeper(request, project), caller, project);
    if ("refusal" in spec) throw Failure.from(spec.refusal.error ?? problemOf(spec.refusal.outcome));
    return spec;
  };
  const [spec, ...rest] = await Promise.all([resolveFor(first), ...others.map(resolveFor)]);
  if (spec.permissions.edits === "none")
    throw new Failure("usage", "A readonly task can change nothing that could land.", {
      remedy: "Choose another --posture.",
    });
  // Wherever its tasks run, a batch proves each merge here.
  if (spec.agent.coding || rest.some(({ agent }) => agent.coding)) await requireConfinement();
  return {
    test: spec.test ?? null,
    checks: spec.checks,
    permissions: spec.permissions,
    warnings: [spec, ...rest].flatMap(({ warnings }) => warnings),
  };
}

async function requireConfinement(): Promise<void> {
  const sandbox = await findSandbox(process.env, true);
  if ("program" in sandbox) return;
  throw new Failure("unsupported", `A batch proves each merge on this machine, confined, and ${sandbox.missing}`, {
    remedy: sandbox.remedy,
  });
}

function checkOwnTest(
  { test, mayEdit, line }: Task,
  mistake: Mistake,
  { cwd, file }: Project,
  { grant }: Caller,
): void {
  if (grant?.autonomous === false && (test || mayEdit.length > 0)) {
    const message = `${mistake.place(test?.line ?? line)}: a calling model may give no command, and no exception to a proof.`;
    throw new Failure("forbidden", message, {
      remedy: "Take `test` and `may-edit` out, or ask the user to run the file.",
    });
  }
  // A set-up may yet install it.
  if (!test || file.setup || process.platform === "win32") return;
  const missing = shell().missingProgram(test.value, cwd, process.env);
  if (missing && !missing.isLocal)
    throw mistake(
      test.line,
      `this \`test:\` cannot run, because there is no program ${missing.program}.`,
      "Correct the command, or reword the line if it is none.",
    );
}
