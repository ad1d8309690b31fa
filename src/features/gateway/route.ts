import { existsSync } from "node:fs";
import { join } from "node:path";
import { accessAt, accessOf, fetchAccount, storedAgents } from "../../client/access.ts";
import type { Access } from "../../client/http.ts";
import { isUnreachable } from "../../client/runs.ts";
import { type Agent, bareAgent, knownAgents, namedAgent } from "../../config/agents.ts";
import type { Config } from "../../config/config.ts";
import type { GatewayAgent } from "../../config/logins.ts";
import type { Project } from "../../config/project.ts";
import { Failure } from "../../core/failure.ts";
import type { FullRequest } from "../../run/request.ts";
import { sessionNamed } from "../../run/session.ts";
import type { Session } from "../../store/sessions.ts";
import { agentAmong, coderOf } from "./coders.ts";

/** Where an ask goes. */
export interface Destination {
  access: Access;
  agent: Pick<GatewayAgent, "id" | "slug" | "codes">;
  /** The session that the request continues. */
  earlier: Session | undefined;
}

/**
 * Where on a gateway an ask goes; or the request for a keeper, with any list number made a name. A local
 * agent keeps its name whatever a gateway calls its own, so no prompt leaves this machine because of someone else.
 */
export async function route(request: FullRequest, project: Project): Promise<Destination | FullRequest> {
  const { config, scope } = project;
  const earlier = request.session === undefined ? undefined : sessionNamed(request.session, scope);
  const reference = request.agent ?? (earlier ? undefined : config.agent);
  if (earlier?.coding && (reference ?? earlier.agent) === earlier.agent) {
    const coding = { ...accessAt(earlier.coding.base, request.gateway), agent: earlier.coding.agent };
    return { ...request, agent: undefined, unlistedAgent: { ...bareAgent(earlier.agent), coding } };
  }
  if (reference === undefined) {
    const { gateway, agent: slug = "" } = earlier ?? {};
    if (!gateway) return request;
    return { access: accessAt(gateway.base, request.gateway), agent: { id: gateway.agent, slug }, earlier };
  }
  const access = !/^\d+$/.test(reference) && namedAgent(reference, config) ? undefined : accessOf(request.gateway);
  if (!access) return request;

  // A question sends no files, and a session stays what it began as.
  const wantsFiles = earlier ? !earlier.gateway : request.posture !== "readonly" || request.reviews !== undefined;
  const agents = await agentsAt(access, reference, wantsFiles);
  const agent = agentAmong(agents, reference);
  if (!agent) return { ...request, agent: localByNumber(reference, access, agents, config) };
  if (!agent.codes || !wantsFiles) return { access, agent, earlier };
  return forCoder(request, coderOf(access, agent, config), earlier, project);
}

/** The same, for an agent that is known to be local or to code. */
export async function routeToKeeper(request: FullRequest, project: Project): Promise<FullRequest> {
  const routed = await route(request, project);
  return "access" in routed ? request : routed;
}

/**
 * The gateway is asked for its list, and is not sent a prompt whose agent may just be misspelt. Nor does an old list
 * decide whether files go.
 */
async function agentsAt(access: Access, reference: string, wantsFiles: boolean): Promise<GatewayAgent[]> {
  const stored = storedAgents(access);
  const isKnown = /^\d+$/.test(reference) ? stored.length > 0 : agentAmong(stored, reference) !== undefined;
  const isLocal = isKnown && !agentAmong(stored, reference);
  if (!access.token || isLocal || (isKnown && !wantsFiles)) return stored;
  try {
    return (await fetchAccount(access)).agents;
  } catch (error) {
    // The run then fails in the same way, and has a receipt.
    if (isKnown && (isUnreachable(error) || (error as Failure).code === "unauthenticated")) return stored;
    throw error;
  }
}

/** The local agents' list numbers follow the gateway's. Any other reference throws. */
function localByNumber(reference: string, access: Access, agents: GatewayAgent[], config: Config): string {
  const local = knownAgents(config);
  const numbered = /^\d+$/.test(reference) && local[Number(reference) - 1 - agents.length];
  if (numbered) return numbered.id;
  const names = `Choose one of: ${[...agents.map(({ slug }) => slug), ...local.map(({ id }) => id)].join(", ")}.`;
  if (access.token) throw new Failure("usage", `There is no agent "${reference}".`, { remedy: names });
  const message = `There is no agent "${reference}" here, and you are not logged in to ${access.base}.`;
  throw new Failure("unauthenticated", message, {
    remedy: `Run \`errand login --base ${access.base}\`. Or: ${names}`,
  });
}

/** Its change comes back to a worktree, so the user's files may change meanwhile. */
function forCoder(request: FullRequest, agent: Agent, earlier: Session | undefined, { scope }: Project): FullRequest {
  const named = { ...request, agent: undefined, unlistedAgent: agent };
  if (earlier) return named;
  if (existsSync(join(scope, ".git")))
    return { ...named, posture: request.posture ?? "confined", worktree: !request.reviews };
  throw new Failure("usage", `${agent.id} works on a copy of a git repository, and ${scope} is not in one.`, {
    remedy: `Run \`git init\` there first. \`errand ask ${agent.id}\` sends a question alone.`,
  });
}
