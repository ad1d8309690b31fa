import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Agent, defaultAgent, findAgent } from "../config/agents.ts";
import { storedKeys } from "../config/media.ts";
import type { Project } from "../config/project.ts";
import { Failure } from "../core/failure.ts";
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
import type { Caller, FullRequest } from "./request.ts";
import { compileSchema } from "./schema.ts";
import { checkSealedRequest, probingEnvironment } from "./sealed.ts";
import { earlierSession } from "./session.ts";
import type { FilledRequest } from "./spec.ts";

/** Fills a request in from its session, the config and the defaults. Wrong usage throws; nothing is started or written. */
export async function fillIn(
  request: FullRequest,
  project: Project,
  { grant, signal }: Caller,
): Promise<FilledRequest> {
  const { config } = project;
  const { sealed } = request;
  checkUsage(request);
  const env = (sealed ? probingEnvironment : agentEnvironment)(request.env ?? process.env);
  const named = request.agent === undefined ? request.unlistedAgent : findAgent(request.agent, config);
  const earlier = earlierSession(request, named, project);
  const chosen = named ?? (earlier && findAgent(earlier.agent, config));
  const { agent, announcement } = chosen ? { agent: chosen } : defaultAgent(config, env, request.attended ?? false);

  const habits = nextDefaults(request, earlier?.habits, { ...agent, posture: config.posture });
  const session = { ...(earlier ?? newSession(request, agent, project)), habits };
  // With a command, an agent that cannot generate a file could draw a substitute.
  const allowCommands = request.output ? [] : [...config.allowCommands, ...habits.allowCommands];
  const permissions = permissionsOf(habits.posture, { ...habits, allowCommands });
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
    checks: (request.checks ?? []).map((name) => (Object.hasOwn(config.checks, name) && config.checks[name]) || name),
    attachments: await readAttachments(request.attachments ?? [], { deadline, signal }),
    env,
    keys: sealed ? { PROVIDER_KEY: sealed.provider.key } : storedKeys(config),
    deadline,
    parent: parentRun(),
    warnings: [
      ...(announcement ? [announcement] : []),
      ...(request.warnings ?? []),
      ...vanished.map((dir) => `The session's extra folder ${dir} is gone.`),
    ],
  };
}

function checkUsage(request: FullRequest): void {
  if (!request.chat) checkPrompt(request.prompt);
  if (request.sealed) checkSealedRequest(request);
  if (request.schema) compileSchema(request.schema);
  if (request.fix && !request.checks?.length) {
    throw new Failure("usage", "There is no check whose failure could be fixed.", {
      remedy: "Add --check, or leave out --fix.",
    });
  }
}

function newSession(request: FullRequest, agent: Agent, { cwd, scope }: Project): Omit<Session, "habits"> {
  return {
    version: 1,
    id: unusedSessionId(),
    name: request.session === "last" ? null : (request.session ?? null),
    scope,
    agent: agent.id,
    cwd,
    ...(request.worktree && { worktree: true }),
    ...(DRIVERS[agent.driver].singleTurn && { single: true }),
    conversation: request.conversation ?? null,
    createdAt: new Date().toISOString(),
  };
}
