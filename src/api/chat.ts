import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { knownAgents, locate } from "../config/agents.ts";
import { loadConfig } from "../config/config.ts";
import { POSTURES, type Posture } from "../core/permissions.ts";
import type { Receipt } from "../core/receipt.ts";
import { argument, phrase, validRequest } from "../core/validation.ts";
import type { Driver } from "../drivers/driver.ts";
import { DRIVERS } from "../drivers/index.ts";
import { type ChatHost, type ChatRequest, holdChat } from "../run/chat/chat.ts";
import { recentRuns } from "../store/runs.ts";
import { readSession } from "../store/sessions.ts";
import { scopeOf } from "./runs.ts";

export type { ChatHost, ChatRequest };

const requestSchema: z.ZodMiniType<ChatRequest> = z.strictObject({
  prompt: z.optional(z.string()),
  agent: z.optional(phrase),
  posture: z.optional(z.enum(POSTURES)),
  model: z.optional(argument),
  effort: z.optional(argument),
  cwd: z.optional(z.string().check(z.minLength(1))),
  session: z.optional(phrase),
  worktree: z.optional(z.boolean()),
  sandbox: z.optional(z.boolean()),
});

/** Opens an agent's own interface on this process's terminal, and resolves to the receipt once it is left. */
export async function chat(request: ChatRequest, host: ChatHost): Promise<Receipt> {
  return holdChat(validRequest(requestSchema, request), host);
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
