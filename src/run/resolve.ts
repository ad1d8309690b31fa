import { existsSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Agent, defaultAgent, findAgent } from "../config/agents.ts";
import { type Config, loadConfig } from "../config/config.ts";
import { storedKeys } from "../config/media.ts";
import type { Background, Commission, Occasion } from "../core/commission.ts";
import { parseMoment } from "../core/duration.ts";
import { Failure } from "../core/failure.ts";
import { checkPrompt } from "../core/prompt.ts";
import type { RunRequest } from "../core/request.ts";
import type { Env } from "../drivers/driver.ts";
import type { RunRecord } from "../store/runs.ts";
import { findSession, type Session, sessionOfConversation, unusedSessionId } from "../store/sessions.ts";
import { ifPresent } from "../system/files.ts";
import { agentEnvironment } from "../system/host.ts";
import { absolute, rootOf } from "../system/paths.ts";
import { needsRepository } from "../workspace/worktree.ts";
import { type Attachments, readAttachments } from "./attachments.ts";
import { parentLimits } from "./nesting.ts";
import { compileSchema } from "./schema.ts";
import { checkSealedRequest, probingEnvironment, SEALED_CONFIG } from "./sealed.ts";

export const DEFAULT_TIMEOUT_MS = 30 * 60_000;
export const LATEST_DATE = 8.64e15;

/** What comes with a request from inside errand, and not from a user. */
export interface Context {
  /** Gives up on a run that has not reached its keeper yet. */
  signal?: AbortSignal | undefined;
  reviews?: RunRecord["reviews"];
  announcement?: string | undefined;
  /** The id that the run will have, for a caller that must note it first. */
  run?: string;
  /** What stands for the current folder. */
  folder?: string;
  /** Throws if this caller may not have the run as it has been filled in. */
  admit?: ((intent: Pick<Intent, "session">) => void) | undefined;
  /** The caller is likely to return, although it has not named the session. */
  warm?: boolean;
  /** See `SessionDefaults.ownRules`. */
  ownRules?: boolean;
  /** The gateway and token that flags named. */
  gateway?: { base?: string | undefined; token?: string | undefined };
  /** More for the receipt's warnings. */
  notices?: readonly string[];
  /** An agent that users cannot ask for by name. */
  agent?: Agent;
  commission?: Commission;
  /** What the agent is told after its own instructions. */
  instructions?: string;
  /** Gathers what goes right before the prompt. It must not reject. */
  background?: ((request: Occasion) => Promise<Background>) | undefined;
}

/** What a request means, whether or not its agent turns out to be able to do it. */
export interface Intent extends Context {
  request: RunRequest;
  config: Config;
  agent: Agent;
  /** As it will be stored, with this run's habits. */
  session: Session;
  isNewSession: boolean;
  attachments: Attachments;
  env: Record<string, string>;
  /** Secrets to mask besides those in `env`. */
  keys: Env;
  deadline: number;
  parent: ReturnType<typeof parentLimits>;
  /** Choices that errand made, which the user must hear of. */
  announcements: string[];
}

/** As much of an intent as a run's first record needs. */
export type Outline = Pick<Intent, "request" | "session" | "deadline" | "announcements" | "keys" | "reviews"> & {
  agent: Pick<Agent, "id">;
  env: Env;
};

/** Fills a request in from its session, the config and the defaults. Wrong usage throws; nothing is started or written. */
export function interpret(request: RunRequest, now: number, context: Context = {}): Intent {
  checkPrompt(request.prompt);
  const { sealed } = request;
  if (sealed) checkSealedRequest(request);
  const config = sealed ? SEALED_CONFIG : loadConfig();
  const env = (sealed ? probingEnvironment : agentEnvironment)(request.env ?? process.env);
  const cwd = existingFolder(sealed ? "/" : (request.cwd ?? context.folder ?? "."), "The folder");
  const scope = rootOf(cwd);
  const named = request.agent === undefined ? context.agent : findAgent(request.agent, config);
  const earlier = earlierSession(request, named, cwd, scope);
  const chosen = named ?? (earlier && findAgent(earlier.agent, config));
  const { agent, announcement } = chosen
    ? { agent: chosen, announcement: undefined }
    : defaultAgent(config, env, request.attended ?? false);
  if (request.schema) compileSchema(request.schema);

  if (request.fix && !request.checks?.length) {
    throw new Failure("usage", "There is no check whose failure could be fixed.", {
      remedy: "Add --check, or leave out --fix.",
    });
  }

  const last = earlier?.habits;
  const vanished = request.addDirs ? [] : (last?.addDirs.filter((dir) => !existsSync(dir)) ?? []);
  const announcements = [
    announcement ?? context.announcement ?? [],
    ...(context.notices ?? []),
    ...vanished.map((dir) => `The session's extra folder ${dir} is gone.`),
  ].flat();
  const session: Session = {
    version: 1,
    id: earlier?.id ?? unusedSessionId(),
    name: request.session === "last" ? null : (request.session ?? null),
    scope,
    agent: agent.id,
    cwd,
    ...(request.worktree && { worktree: true }),
    ...(context.commission?.order && { single: true }),
    conversation: request.conversation ?? null,
    createdAt: new Date(now).toISOString(),
    ...earlier,
    habits: {
      posture: request.posture ?? last?.posture ?? config.posture,
      allowCommands: request.allowCommands ?? last?.allowCommands ?? [],
      model: request.model ?? last?.model ?? agent.model,
      // An effort belongs to the model that it was chosen for.
      effort: request.effort ?? (request.model ? null : (last?.effort ?? agent.effort)),
      addDirs: (request.addDirs ?? last?.addDirs.filter((dir) => !vanished.includes(dir)) ?? []).map((dir) =>
        existingFolder(dir, "The extra folder"),
      ),
      sandbox: request.sandbox ?? last?.sandbox ?? false,
      agentSandbox: request.agentSandbox ?? last?.agentSandbox ?? false,
      ...((context.ownRules ?? (!request.posture && last?.ownRules)) && { ownRules: true }),
    },
  };
  context.admit?.({ session });
  existingFolder(session.cwd, "The session's folder");
  if (session.worktree && !existsSync(join(session.scope, ".git"))) throw needsRepository(session.cwd);
  const parent = parentLimits();
  const deadline = deadlineOf(request, now, parent);
  const attachments = readAttachments(request.attachments ?? []);
  return {
    ...context,
    request,
    config,
    agent,
    session,
    isNewSession: !earlier,
    attachments,
    env,
    keys: sealed ? { PROVIDER_KEY: sealed.provider.key } : storedKeys(config),
    deadline,
    parent,
    announcements,
  };
}

/** The earliest of all that bounds a run. */
export function deadlineOf(request: RunRequest, now: number, parent = parentLimits()): number {
  return Math.min(
    now + (request.timeoutMs ?? DEFAULT_TIMEOUT_MS),
    request.deadline?.getTime() ?? LATEST_DATE,
    process.env.DEADLINE_EPOCH ? parseMoment(process.env.DEADLINE_EPOCH, "DEADLINE_EPOCH").getTime() : LATEST_DATE,
    typeof parent === "object" ? parent.deadline : LATEST_DATE,
  );
}

/** The session that `--session` means, if it exists. */
export function sessionNamed(reference: string, scope: string): Session | undefined {
  const found = findSession(reference, scope);
  // A new name such as a ticket number must not be taken for the start of an id in some other repository.
  const session = found?.scope === scope || reference.length === found?.id.length ? found : undefined;
  if (session || reference !== "last") return session;
  throw new Failure("usage", "The last run here never started, so it has no session.", {
    remedy: "Leave out --session.",
  });
}

/** The real path of a folder that a user named. */
export function existingFolder(path: string, role: string): string {
  // Even this fails, in a folder that has been deleted.
  const full = ifPresent(() => absolute(path)) ?? path;
  const stats = ifPresent(() => statSync(absolute(path)));
  if (stats?.isDirectory()) return realpathSync.native(full);
  throw new Failure("usage", `${role} ${full} ${stats ? "is not a folder" : "does not exist"}.`, {
    remedy: "Check the path, or create the folder first.",
  });
}

/** The session that a request continues. A request that contradicts it is refused, never moved to another. */
function earlierSession(
  request: RunRequest,
  agent: Agent | undefined,
  cwd: string,
  scope: string,
): Session | undefined {
  if (request.session === undefined) {
    const known = request.conversation === undefined ? undefined : sessionOfConversation(request.conversation, scope);
    return known?.cwd === cwd && (known.worktree || !request.worktree) && known.agent === (agent?.id ?? known.agent)
      ? known
      : undefined;
  }
  const session = sessionNamed(request.session, scope);
  if (!session) return undefined;
  if (session.gateway) {
    throw new Failure("usage", `The session "${request.session}" is with ${session.agent}, on a gateway.`, {
      remedy: "Continue it with `errand run --session` and no other agent, or use another name.",
    });
  }
  if (session.single) {
    throw new Failure(
      "usage",
      `The session "${request.session}" was one call to ${session.agent}, which cannot be continued.`,
      {
        remedy: "Leave out --session, or name another.",
      },
    );
  }
  const conflict =
    (agent && agent.id !== session.agent && `is with ${session.agent}, not ${agent.id}`) ||
    (request.worktree && !session.worktree && "works in place, not in a worktree") ||
    (request.cwd !== undefined && cwd !== session.cwd && `works in ${session.cwd}, not ${cwd}`) ||
    (request.conversation !== undefined && request.conversation !== session.conversation && "has another conversation");
  if (!conflict) return session;
  throw new Failure("usage", `The session "${request.session}" ${conflict}.`, {
    remedy: "Leave that option out to continue it, or start a session under another name.",
  });
}
