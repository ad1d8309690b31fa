import { knownAgents } from "../config/agents.ts";
import { loadConfig } from "../config/config.ts";
import { Secrets } from "../core/secrets.ts";
import { DRIVERS } from "../drivers/index.ts";
import { account } from "../features/metrics/account.ts";
import { conversationsOf } from "../features/metrics/conversations.ts";
import type { Figures } from "../features/metrics/figures.ts";
import { History } from "../features/metrics/history.ts";
import { Sources } from "../features/metrics/sources.ts";
import type { TurnMetrics } from "../features/metrics/turn.ts";
import { agentEnvironment } from "../system/host.ts";
import { requireSession, runsWithReceipts } from "./sessions.ts";

export type { Figure, Figures } from "../features/metrics/figures.ts";

export interface SessionMetrics {
  session: string;
  name: string | null;
  agent: string;
  total: Figures;
  /** Oldest first. */
  turns: TurnMetrics[];
  /** What could not be read. */
  warnings: string[];
}

/** What a session took, by its receipts, its event logs and its agent's own transcripts. */
export async function sessionMetrics(reference: string): Promise<SessionMetrics> {
  const session = requireSession(reference);
  const onGateway = Boolean(session.gateway ?? session.coding);
  const agent = onGateway ? undefined : knownAgents(loadConfig()).find(({ id }) => id === session.agent);
  const transcripts = agent && DRIVERS[agent.driver].transcripts;
  const env = agentEnvironment(process.env);
  const history = transcripts && new History(new Sources(agent, transcripts, env), transcripts, new Secrets(env));

  const before = await runsWithReceipts(session);
  for (const conversation of new Set([
    ...before.flatMap(({ receipt }) => conversationsOf(receipt)),
    session.conversation,
  ])) {
    if (conversation) await history?.add(conversation);
  }
  const { total, turns } = account({
    // Again, or a run that began during the reading would be taken for a turn outside errand.
    runs: await runsWithReceipts(session),
    history: history ?? { exchanges: [], bills: [], known: new Set() },
    transcripts: transcripts ?? {},
    since: Date.parse(session.createdAt),
    now: Date.now(),
  });
  const warnings =
    agent || onGateway
      ? (history?.warnings ?? [])
      : [`The agent ${session.agent} is no longer in config, so its transcripts cannot be found.`];
  return { session: session.id, name: session.name, agent: session.agent, total, turns, warnings };
}
