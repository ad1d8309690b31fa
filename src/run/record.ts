import { oneLine } from "../core/printable.ts";
import type { Receipt } from "../core/receipt.ts";
import type { Seal } from "../core/request.ts";
import { secretsOf } from "../core/secrets.ts";
import type { Env } from "../drivers/setup.ts";
import { layout } from "../store/layout.ts";
import type { RunRecord } from "../store/runs.ts";
import { workspaceOf } from "../workspace/worktree.ts";
import { NO_DEADLINE } from "./deadline.ts";
import type { RunSpec } from "./spec.ts";

/** As much of a spec as is known. A run that was refused early, or goes to a gateway, has only this. */
export interface Outline
  extends Pick<RunSpec, "id" | "startedAt" | "prompt" | "session" | "deadline" | "warnings" | "keys">,
    Partial<Pick<RunSpec, "program" | "guarantee" | "reviews" | "chat" | "title">> {
  agent: Pick<RunSpec["agent"], "id" | "coding">;
  env: Env;
  sealed?: Seal;
}

/** A run's record before anything has happened. */
export function firstRecord(outline: Outline): RunRecord {
  const { id, agent, program, session, deadline, prompt, chat } = outline;
  const draft: Receipt = {
    version: 1,
    run: id,
    session: session.id,
    outcome: "running",
    error: null,
    answer: "",
    structured: null,
    agent: { id: agent.id, version: program?.version ?? null, path: program?.path || null },
    command: [],
    posture: { name: session.habits.posture, flags: [], enforcedBy: outline.guarantee?.enforcedBy ?? [] },
    model: { requested: session.habits.model, observed: null },
    conversation: null,
    bound: { deadline: chat && deadline === NO_DEADLINE ? null : new Date(deadline).toISOString(), agentTimeout: null },
    exit: null,
    workspace: workspaceOf(session),
    changes: null,
    denied: [],
    checks: [],
    proof: null,
    usage: { input: null, cached: null, output: null, costUsd: null },
    artifacts: [],
    warnings: [...outline.warnings],
    ...(agent.coding && { gateway: { base: agent.coding.base, run: null, charged: null } }),
    log: layout.run(id, "log"),
    startedAt: outline.startedAt,
    endedAt: null,
  };
  return {
    version: 1,
    keeper: null,
    title: oneLine(secretsOf(outline).hide((outline.title ?? prompt).slice(0, 4000)), 100) || "(no first prompt)",
    scope: session.scope,
    reviews: outline.reviews,
    chat,
    ...(outline.sealed && { sealed: true }),
    draft,
  };
}
