import { existsSync } from "node:fs";
import { join } from "node:path";
import { knownAgents, locate } from "../config/agents.ts";
import { loadConfig } from "../config/config.ts";
import { loadProject } from "../config/project.ts";
import type { Posture } from "../core/permissions.ts";
import { oneLine } from "../core/printable.ts";
import { checkPrompt } from "../core/prompt.ts";
import type { Receipt } from "../core/receipt.ts";
import { REQUEST_FIELDS, type RunRequest } from "../core/request.ts";
import { secretsOf } from "../core/secrets.ts";
import type { Driver } from "../drivers/driver.ts";
import { DRIVERS } from "../drivers/index.ts";
import { Sources } from "../features/metrics/sources.ts";
import { type ChatHost, runChat } from "../run/chat/chat.ts";
import { resolve } from "../run/resolve.ts";
import type { RunSpec } from "../run/spec.ts";
import { layout } from "../store/layout.ts";
import { readRun, recentRuns } from "../store/runs.ts";
import { readSession } from "../store/sessions.ts";
import { replace } from "../system/files.ts";
import { scopeOf } from "../system/paths.ts";
import { validOptions } from "./options.ts";

export interface ChatRequest
  extends Pick<
    RunRequest,
    "agent" | "posture" | "model" | "effort" | "cwd" | "session" | "worktree" | "sandbox" | "allowHosts" | "allowEnv"
  > {
  /** Sent as text when the interface opens. */
  prompt?: string;
}

/** Opens an agent's own interface on this process's terminal, and resolves to the receipt once it is left. */
export async function chat(given: ChatRequest, host: ChatHost): Promise<Receipt> {
  if (given.prompt !== undefined) checkPrompt(given.prompt);
  const request = validOptions(REQUEST_FIELDS, { ...given, prompt: given.prompt ?? "" });
  const spec = await resolve({ ...request, chat: true, attended: true }, {}, loadProject(request.cwd ?? "."));
  if ("refusal" in spec) return spec.refusal;
  const receipt = await runChat(spec, host);
  if (!receipt) return chat(given, host);
  // A transcript that cannot be read costs the run only its title.
  if (spec.prompt === "") await nameAfterFirstPrompt(spec, receipt).catch(() => {});
  return receipt;
}

/** errand does not see what is typed in a chat, so it takes the title from the agent's own transcript. */
async function nameAfterFirstPrompt(spec: RunSpec, { run, conversation, startedAt }: Receipt): Promise<void> {
  const { transcripts }: Driver = DRIVERS[spec.agent.driver];
  const record = readRun(run);
  if (!transcripts || !conversation || !record) return;
  const read = transcripts.reader(conversation);
  // A resumed conversation has earlier prompts.
  const since = Date.parse(startedAt) - (transcripts.grainMs ?? 0);
  let title = "";
  await new Sources(spec.agent, transcripts, spec.env).read(conversation, (line) => {
    for (const entry of read(line))
      if (entry.type === "prompt" && entry.at >= since) title ||= oneLine(secretsOf(spec).hide(entry.text), 100);
  });
  if (title) replace(layout.run(run, "request"), JSON.stringify({ ...record, title }));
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
