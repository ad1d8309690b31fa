import { accessOf, type Choice, fetchAccount, requireLogin, storedAgents } from "../client/access.ts";
import { type Agent, defaultAgent, findAgent, knownAgents, locate, namedAgent } from "../config/agents.ts";
import { loadConfig } from "../config/config.ts";
import { loadProject } from "../config/project.ts";
import { modelsOf, probe, requireRecent } from "../run/probe.ts";

export interface AgentInfo {
  id: string;
  name: string;
  slug: string;
  /** The model that its preset names, if any. */
  model: string | null;
  description: string;
  installed: boolean;
  /** `gateway` for an agent on one. */
  driver: string;
  /** Its program, if that is installed. */
  path: string | null;
  /** For an agent on a gateway: whether it takes coding runs. */
  codes?: boolean | undefined;
}

export interface ModelInfo {
  agent: string;
  /** What `model` takes in a request. */
  id: string;
  name: string;
  /** What `effort` takes with it, where the agent says. */
  efforts: string[] | null;
}

/**
 * Every agent that can be asked for, installed or not, in the order of their list numbers: first those of the
 * gateway, as it last described them. It starts none of them, and makes no network call.
 */
export function listAgents(): Promise<AgentInfo[]> {
  return listAgentsAt({});
}

/** @internal */
export async function listAgentsAt({ refresh, ...choice }: Choice & { refresh?: boolean }): Promise<AgentInfo[]> {
  const config = loadConfig();
  const access = accessOf(choice);
  if (refresh) await fetchAccount(requireLogin(access));
  const remote = storedAgents(access).map((agent) => {
    // A name that a local agent has means that one.
    const id = namedAgent(agent.slug, config) ? agent.id : agent.slug;
    return { ...agent, id, installed: true, driver: "gateway", path: null };
  });
  const local = knownAgents(config).map((agent) => {
    const { id, name, slug, model, description, driver } = agent;
    const path = locate(agent, process.env) ?? null;
    return { id, name, slug, model, description, installed: path !== null, driver, path };
  });
  return [...remote, ...local];
}

/** Asks an agent, or else the default one, which models it offers now. */
export async function listModels(
  reference: string | undefined,
  attended: boolean,
  signal?: AbortSignal,
): Promise<ModelInfo[]> {
  const { config } = loadProject(".");
  const agent: Agent =
    reference === undefined ? defaultAgent(config, process.env, attended).agent : findAgent(reference, config);
  const limits = { env: process.env, deadline: Number.POSITIVE_INFINITY, signal };
  const program = await probe(agent, limits);
  requireRecent(agent, program);
  const models = await modelsOf(agent, program, limits, true);
  return models.map(({ id, name, efforts }) => ({ agent: agent.id, id, name, efforts: efforts ?? null }));
}
