import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { Failure } from "../core/failure.ts";
import { type Fields, fields } from "../core/json.ts";
import type { Driver } from "../drivers/driver.ts";
import { DRIVERS } from "../drivers/index.ts";
import type { Interactive } from "../drivers/interactive.ts";
import { confinementOf } from "../sandbox/confined/confinement.ts";
import { guaranteeOf } from "../sandbox/guarantee.ts";
import { sandboxPolicyOf } from "../sandbox/policy.ts";
import { layout } from "../store/layout.ts";
import { readUserJson } from "../system/user-text.ts";
import { checkMedia } from "./attachments.ts";
import { modelsOf, type ProbeLimits, requireRecent } from "./probe.ts";
import { seal } from "./sealed.ts";
import { type FilledRequest, type RunSpec, settingsOf } from "./spec.ts";

type Probed = FilledRequest & Pick<RunSpec, "program">;

/**
 * Checks a request against the installed agent and this machine, and throws the Failure of a run that cannot start.
 * `mode` is the agent's driver or, for a chat, its own interface.
 */
export async function preflight(request: Probed, mode: Driver | Interactive, limits: ProbeLimits): Promise<RunSpec> {
  const { agent, program, permissions, env } = request;
  const driver = DRIVERS[agent.driver];
  requireRecent(agent, program);
  checkMedia(agent.id, driver, request.attachments);
  const sealed = request.sealed && (await seal(agent, request.sealed, program.path, env));
  const sandboxed = await sandboxOf(request);
  const { sandboxPolicy } = sandboxed;
  const guarantee = guaranteeOf(mode, permissions, program.help, Boolean(sandboxPolicy ?? sealed?.sandbox));
  if ("refused" in guarantee) throw new Failure("unsupported", guarantee.refused, { remedy: guarantee.remedy });

  const choice = await chooseModel(request, limits);
  if (sandboxPolicy?.nests === false) guarantee.confinesCommands = false;
  const looks = mayLook(request, sandboxPolicy !== null);
  const spec = {
    ...request,
    ...sandboxed,
    choice,
    userSettings: userSettingsOf(driver, env),
    guarantee,
    looks,
    sealed,
  };
  // A trial, for its refusals. The keeper launches for real, when it knows the conversation and the time left.
  const trial = mode.launch({
    ...settingsOf(spec),
    conversation: null,
    timeLeftMs: null,
    deadlineInMs: 0,
    scratch: layout.keeper(spec.session.id, "trial", "scratch"),
    nonce: "",
  });
  return { ...spec, warnings: [...spec.warnings, ...(trial.warnings ?? []), ...permissionWarnings(spec)] };
}

async function sandboxOf(request: Probed): Promise<Pick<RunSpec, "sandboxPolicy" | "env" | "keys">> {
  const { agent, permissions, session, env, keys, setup, test } = request;
  const sandboxPolicy = request.sealed
    ? null
    : await sandboxPolicyOf({ ...request, hasProjectCommands: Boolean(setup || test), holdout: test?.holdout });
  if (!sandboxPolicy || !permissions.confined) return { sandboxPolicy, env, keys };
  const confined = confinementOf(sandboxPolicy, { agent, permissions, model: session.habits.model, session, env });
  // What is hidden is still masked, in case the run finds it elsewhere.
  return { sandboxPolicy: confined.policy, env: confined.env, keys: { ...env, ...keys } };
}

/** A look is judged as a POSIX shell would read it. A readonly run has only that judgement without the OS, so it gets none. */
function mayLook({ agent, permissions, chat, output }: Probed, isSandboxed: boolean): boolean {
  if (chat || output || DRIVERS[agent.driver].cannotAsk || process.platform === "win32") return false;
  return permissions.commands === "listed" || (permissions.commands === "none" && isSandboxed);
}

async function chooseModel({ agent, session, program }: Probed, limits: ProbeLimits): Promise<RunSpec["choice"]> {
  const { model, effort } = session.habits;
  const { resolveModel } = DRIVERS[agent.driver];
  if (model === null || !resolveModel) return { model, effort };
  const resolve = async (fresh: boolean): Promise<string> =>
    resolveModel(model, effort, await modelsOf(agent, program, limits, fresh));
  // A model that the remembered list lacks may be new.
  const slug = await resolve(false).catch((error) =>
    error instanceof Failure && error.code === "unsupported" ? resolve(true) : Promise.reject(error),
  );
  return { model: slug, effort: null };
}

function userSettingsOf({ userSettings }: Driver, env: Record<string, string>): Fields {
  try {
    return userSettings ? fields(readUserJson(join(env.HOME ?? homedir(), userSettings), "")) : {};
  } catch {
    // The file is the agent's, and so is any complaint about it.
    return {};
  }
}

function permissionWarnings({ agent, session, permissions, guarantee, sandboxPolicy }: RunSpec): string[] {
  if (permissions.edits === "anywhere") return [];
  // The sandbox can only forbid all edits: it neither asks nor refuses a command.
  const isHeld = guarantee.enforced || permissions.confined || (sandboxPolicy !== null && permissions.edits === "none");
  const { files = [], fate } = DRIVERS[agent.driver].projectSettings ?? {};
  const found = files.filter((file) => [session.cwd, session.scope].some((folder) => existsSync(join(folder, file))));
  return [
    ...(isHeld ? [] : [`Nothing enforces this posture: ${guarantee.summary}`]),
    ...(found.length > 0 ? [`The workspace has ${found.join(" and ")}. ${fate}`] : []),
  ];
}
