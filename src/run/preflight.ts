import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { milliseconds } from "../config/config.ts";
import type { Commission } from "../core/commission.ts";
import { Failure } from "../core/failure.ts";
import { type Fields, fields } from "../core/json.ts";
import { oneLine } from "../core/printable.ts";
import type { Receipt } from "../core/receipt.ts";
import { secretsOf } from "../core/secrets.ts";
import type { Driver, Settings } from "../drivers/driver.ts";
import { DRIVERS, type DriverId } from "../drivers/index.ts";
import { confinementOf, guaranteeOf } from "../sandbox/policy.ts";
import type { SandboxPolicy } from "../sandbox/sandbox.ts";
import { layout } from "../store/layout.ts";
import type { RunRecord } from "../store/runs.ts";
import type { SessionDefaults } from "../store/sessions.ts";
import { checkHostNetwork } from "../system/host.ts";
import { readUserJson } from "../system/user-text.ts";
import { workspaceOf } from "../workspace/worktree.ts";
import { type Attachments, checkMedia } from "./attachments.ts";
import { checkNesting, PARENT_VARIABLE, type Parent } from "./nesting.ts";
import { modelsOf, type Program, probe, requireRecent } from "./probe.ts";
import type { Intent, Outline } from "./resolve.ts";
import { requireSealable, type Sealed, seal } from "./sealed.ts";

/** Everything that a keeper needs for one run. It holds the caller's environment, so it is never written to disk. */
export interface Plan {
  record: RunRecord;
  habits: SessionDefaults;
  driver: DriverId;
  program: Pick<Program, "path" | "stamp"> & { args: string[] };
  settings: Settings;
  env: Record<string, string>;
  keys: Intent["keys"];
  commission?: Commission | undefined;
  prompt: string;
  instructions: string | null;
  attachments: Attachments;
  confinesCommands: boolean;
  attended: boolean;
  deadline: number;
  maxTokens: number | null;
  depth: number;
  parent: Parent | null;
  checks: string[];
  /** How many times a failed check may go back to the agent. */
  fixes: number;
  /** Null if the OS confines nothing. */
  confinement: SandboxPolicy | null;
  sealed?: Sealed | undefined;
  /** Zero if the agent should end with the run. */
  keepWarmMs: number;
  keepLogsMs: number;
  /** How long a stopped process tree has between the request to end and the kill. No shorter wait exceeds it. */
  graceMs: number;
  /** Ignored paths to copy into a new worktree. */
  worktreeCopy: string[];
}

/** A run's record before its agent has been looked at. */
export function draftRecord(run: string, intent: Outline, now: number): RunRecord {
  const { agent, session, deadline, request, announcements } = intent;
  const draft: Receipt = {
    version: 1,
    run,
    session: session.id,
    outcome: "running",
    error: null,
    answer: "",
    structured: null,
    agent: { id: agent.id, version: null, path: null },
    command: [],
    posture: { name: session.habits.posture, flags: [], enforcedBy: [] },
    model: { requested: session.habits.model, observed: null },
    conversation: null,
    bound: { deadline: new Date(deadline).toISOString(), agentTimeout: null },
    exit: null,
    workspace: workspaceOf(session),
    changes: null,
    denied: [],
    checks: [],
    usage: { input: null, cached: null, output: null, costUsd: null },
    artifacts: [],
    warnings: [...announcements],
    log: layout.run(run, "log"),
    startedAt: new Date(now).toISOString(),
    endedAt: null,
  };
  const title = oneLine(secretsOf(intent).hide(request.prompt.slice(0, 4000)), 100);
  return {
    version: 1,
    keeper: null,
    title,
    scope: session.scope,
    reviews: intent.reviews,
    ...(request.sealed && { sealed: true }),
    draft,
  };
}

/**
 * Checks an intent against the installed agent, and throws the Failure of a run that cannot start.
 * What it learns on the way goes into `record`, so that such a run's receipt has it too.
 */
export async function plan(
  intent: Intent,
  record: RunRecord,
  driver: Driver = DRIVERS[intent.agent.driver],
): Promise<Plan> {
  const { request, config, agent, session, env, deadline, parent } = intent;
  const { habits } = session;
  const { draft } = record;
  const cwd = draft.workspace.path;
  // With a command, an agent that cannot generate a file could draw a substitute.
  const takesCommands = habits.posture === "edit" && !habits.ownRules && !intent.commission?.product;
  const allowCommands = takesCommands ? [...new Set([...config.allowCommands, ...habits.allowCommands])] : [];
  const checks = (request.checks ?? []).map(
    (check) => (Object.hasOwn(config.checks, check) && config.checks[check]) || check,
  );
  checkNesting(parent, {
    session: session.id,
    folders: [session.cwd, ...habits.addDirs],
    posture: habits.posture,
    allowCommands: habits.ownRules ? [`whatever ${agent.id}'s own settings allow`] : allowCommands,
    checks,
  });
  checkHostNetwork(env);

  if (request.sealed) requireSealable(agent, request.sealed);
  const program = await probe(agent, intent);
  draft.agent = { id: agent.id, version: program.version, path: program.path };
  requireRecent(agent, program);
  checkMedia(agent.id, driver, intent.attachments);
  const sealed = request.sealed && (await seal(agent, request.sealed, program.path, env));
  const confinement = sealed ? null : await confinementOf(intent, draft.workspace, program.path);
  const guarantee = guaranteeOf(driver, habits.posture, program.help, Boolean(confinement ?? sealed?.cell));
  if ("refused" in guarantee) throw new Failure("unsupported", guarantee.refused, { remedy: guarantee.remedy });

  const settings: Settings = {
    ...habits,
    ...(await chooseModel(intent, program)),
    cwd,
    allowCommands,
    schema: request.schema ?? null,
    help: program.help,
    userSettings: userSettingsOf(driver, env),
  };
  // A trial, for its refusals. The keeper launches for real, when it knows the conversation and the time left.
  const scratch = layout.keeper(session.id, "trial", "scratch");
  const trial = driver.launch({
    ...settings,
    conversation: null,
    timeLeftMs: null,
    deadlineInMs: 0,
    scratch,
    nonce: "",
  });
  draft.posture.enforcedBy = guarantee.enforcedBy;
  draft.warnings.push(...(trial.warnings ?? []));
  if (habits.posture !== "autonomous") {
    // The sandbox holds only `readonly`: it neither asks nor refuses a command.
    const isHeld = guarantee.enforced || (confinement !== null && habits.posture === "readonly");
    if (!isHeld) draft.warnings.push(`Nothing enforces this posture: ${guarantee.summary}`);
    draft.warnings.push(...projectWarnings(driver, [session.cwd, session.scope]));
  }

  const background = await intent.background?.({
    prompt: request.prompt,
    cwd: session.cwd,
    workspace: cwd,
    session: session.id,
    deadline,
    signal: intent.signal,
  });
  draft.warnings.push(...secretsOf(intent).hideIn(background?.warnings ?? []));

  return {
    record,
    habits,
    driver: agent.driver,
    program: { path: program.path, stamp: program.stamp, args: agent.args },
    settings,
    env,
    keys: intent.keys,
    commission: intent.commission,
    prompt: request.prompt,
    instructions: [agent.instructions, intent.instructions, background?.text].filter(Boolean).join("\n\n") || null,
    attachments: intent.attachments,
    confinesCommands: guarantee.confinesCommands ?? false,
    attended: request.attended ?? false,
    deadline,
    maxTokens: request.maxTokens ?? null,
    depth: typeof parent === "object" ? parent.depth + 1 : 1,
    parent: typeof parent === "object" ? { run: parent.run, file: process.env[PARENT_VARIABLE] ?? "" } : null,
    checks,
    fixes: request.fix ?? 0,
    confinement,
    sealed,
    keepWarmMs: (session.name === null && !intent.warm) || parent || sealed ? 0 : milliseconds(config.keepWarm),
    worktreeCopy: config.worktreeCopy,
    keepLogsMs: milliseconds(config.keepLogs),
    graceMs: sealed ? 0 : milliseconds(config.stopGrace),
  };
}

async function chooseModel(intent: Intent, program: Program): Promise<Pick<Settings, "model" | "effort">> {
  const { model, effort } = intent.session.habits;
  const { resolveModel } = DRIVERS[intent.agent.driver];
  if (model === null || !resolveModel) return { model, effort };
  const resolve = async (fresh: boolean): Promise<string> =>
    resolveModel(model, effort, await modelsOf(intent.agent, program, intent, fresh));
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

function projectWarnings({ projectSettings }: Driver, folders: string[]): string[] {
  const found = projectSettings?.files.filter((file) => folders.some((folder) => existsSync(join(folder, file))));
  return found?.length ? [`The workspace has ${found.join(" and ")}. ${projectSettings?.fate}`] : [];
}
