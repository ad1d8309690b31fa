import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Agent, defaultAgent, findAgent } from "../config/agents.ts";
import { storedKeys } from "../config/media.ts";
import { type Project, projectAt } from "../config/project.ts";
import { permissionsOf } from "../core/permissions.ts";
import { checkPrompt } from "../core/prompt.ts";
import { DRIVERS } from "../drivers/index.ts";
import { unusedRunId } from "../store/runs.ts";
import { nextDefaults } from "../store/session-defaults.ts";
import { type Session, unusedSessionId } from "../store/sessions.ts";
import { agentEnvironment } from "../system/host.ts";
import { existingFolder } from "../system/paths.ts";
import { needsRepository, workspaceOf } from "../workspace/worktree.ts";
import { readAttachments } from "./attachments.ts";
import { deadlineOf } from "./deadline.ts";
import { parentRun } from "./nesting.ts";
import { commandsOf } from "./project-commands.ts";
import type { Caller, FullRequest } from "./request.ts";
import { compileSchema } from "./schema.ts";
import { checkSealedRequest, probingEnvironment } from "./sealed.ts";
import { earlierSession } from "./session.ts";
import type { FilledRequest } from "./spec.ts";

const NOT_CONFINED = "This run is not confined, so allowing hosts or variables changes nothing: it has them all.";

/** Fills a request in from its session, the config and the defaults. Wrong usage throws; nothing is started or written. */
export async function fillIn(request: FullRequest, here: Project, { grant, signal }: Caller): Promise<FilledRequest> {
  const { sealed } = request;
  checkUsage(request);
  const env = (sealed ? probingEnvironment : agentEnvironment)(request.env ?? process.env);
  const named = request.agent === undefined ? request.unlistedAgent : findAgent(request.agent, here.config);
  const earlier = earlierSession(request, named, here);
  const project = earlier && earlier.scope !== here.scope ? projectAt(earlier) : here;
  const { config } = project;
  const chosen = named ?? (earlier && findAgent(earlier.agent, config));
  const { agent, announcement } = chosen ? { agent: chosen } : defaultAgent(config, env, request.attended ?? false);

  const habits = nextDefaults(request, earlier?.habits, { ...agent, posture: config.posture });
  const session = { ...(earlier ?? newSession(request, agent, project)), habits };
  const commands = await commandsOf(request, project, session, grant);
  habits.sandbox ||= commands.needSandbox;
  habits.test = commands.test ?? habits.test;
  // With a command, an agent that cannot generate a file could draw a substitute.
  const allowCommands = request.output ? [] : [...config.allowCommands, ...habits.allowCommands];
  const permissions = permissionsOf(habits.posture, {
    ...habits,
    allowCommands,
    allowHosts: [...config.allowHosts, ...(habits.allowHosts ?? [])],
    allowEnv: [...config.allowEnv, ...(habits.allowEnv ?? [])],
  });
  for (const folder of [session.cwd, ...habits.addDirs]) grant?.locate(folder);
  grant?.admit(permissions, config);
  existingFolder(session.cwd, "The session's folder");
  if (session.worktree && !existsSync(join(session.scope, ".git"))) throw needsRepository(session.cwd);

  const deadline = deadlineOf(request);
  const vanished = request.addDirs ? [] : (earlier?.habits.addDirs.filter((dir) => !existsSync(dir)) ?? []);
  return {
    ...request,
    id: request.id ?? unusedRunId(),
    startedAt: new Date().toISOString(),
    config,
    agent,
    session,
    isNewSession: !earlier,
    workspace: workspaceOf(session),
    permissions,
    checks: commands.checks,
    setup: commands.setup,
    test: commands.test,
    attachments: await readAttachments(request, { deadline, signal }),
    env,
    keys: sealed ? { PROVIDER_KEY: sealed.provider.key } : storedKeys(config),
    deadline,
    parent: parentRun(),
    warnings: [
      ...(announcement ? [announcement] : []),
      ...(request.warnings ?? []),
      ...project.warnings,
      ...commands.warnings,
      ...(!permissions.confined && (request.allowHosts?.length || request.allowEnv?.length) ? [NOT_CONFINED] : []),
      ...vanished.map((dir) => `The session's extra folder ${dir} is gone.`),
    ],
  };
}

function checkUsage(request: FullRequest): void {
  if (!request.chat) checkPrompt(request.prompt);
  if (request.sealed) checkSealedRequest(request);
  if (request.schema) compileSchema(request.schema);
}

function newSession(request: FullRequest, agent: Agent, { cwd, scope }: Project): Omit<Session, "habits"> {
  return {
    version: 1,
    id: unusedSessionId(),
    name: request.session === "last" ? null : (request.session ?? null),
    scope,
    agent: agent.id,
    ...(agent.coding && { coding: { base: agent.coding.base, agent: agent.coding.agent } }),
    cwd,
    ...(request.worktree && { worktree: true }),
    ...(request.base?.branch && { branch: request.base.branch }),
    ...(DRIVERS[agent.driver].singleTurn && { single: true }),
    conversation: request.conversation ?? null,
    createdAt: new Date().toISOString(),
  };
}
