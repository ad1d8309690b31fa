import { existsSync } from "node:fs";
import { join } from "node:path";
import { knownAgents, locate } from "../config/agents.ts";
import { loadConfig } from "../config/config.ts";
import { loadProject } from "../config/project.ts";
import type { Posture } from "../core/permissions.ts";
import { checkPrompt } from "../core/prompt.ts";
import type { Receipt } from "../core/receipt.ts";
import { REQUEST_FIELDS, type RunRequest } from "../core/request.ts";
import type { Driver } from "../drivers/driver.ts";
import { DRIVERS } from "../drivers/index.ts";
import { type ChatHost, runChat } from "../run/chat/chat.ts";
import { resolve } from "../run/resolve.ts";
import { recentRuns } from "../store/runs.ts";
import { readSession } from "../store/sessions.ts";
import { scopeOf } from "../system/paths.ts";
import { validOptions } from "./options.ts";

export interface ChatRequest
  extends Pick<RunRequest, "agent" | "posture" | "model" | "effort" | "cwd" | "session" | "worktree" | "sandbox"> {
  /** Sent as text when the interface opens. */
  prompt?: string;
}

/** Opens an agent's own interface on this process's terminal, and resolves to the receipt once it is left. */
export async function chat(given: ChatRequest, host: ChatHost): Promise<Receipt> {
  if (given.prompt !== undefined) checkPrompt(given.prompt);
  const request = validOptions(REQUEST_FIELDS, { ...given, prompt: given.prompt ?? "" });
  const spec = await resolve({ ...request, chat: true, attended: true }, {}, loadProject(request.cwd ?? "."));
  if ("refusal" in spec) return spec.refusal;
  return (await runChat(spec, host)) ?? chat(given, host);
}

export interface ChatAgent {
  id: string;
  description: string;
  /** How to install it, or null if it is installed. */
  install: string | null;
}

/** The agents that have an interface of their own, installed or not. */
export function chatAgents(): ChatAgent[] {
  return knownAgents(loadConfig()).flatMap((agent) => {
    const { interactive, install }: Driver = DRIVERS[agent.driver];
    const { id, description } = agent;
    return interactive ? [{ id, description, install: locate(agent, process.env) ? null : install }] : [];
  });
}

export interface RecentSession {
  id: string;
  name: string | null;
  agent: string;
  posture: Posture;
  /** Its newest run, and that run's start and title. */
  run: string;
  startedAt: string;
  title: string;
}

/** The sessions of this repository or folder, the most recently used first. */
export function recentSessions(limit: number): RecentSession[] {
  const found = new Map<string, RecentSession>();
  for (const { keeper, title, draft } of recentRuns(scopeOf())) {
    const session = keeper === null || found.has(draft.session) ? undefined : readSession(draft.session);
    if (!session) continue;
    const { id, name, agent, habits } = session;
    found.set(id, { id, name, agent, posture: habits.posture, run: draft.run, startedAt: draft.startedAt, title });
    if (found.size >= limit) break;
  }
  return [...found.values()];
}

export function isInRepository(): boolean {
  return existsSync(join(scopeOf(), ".git"));
}
