import { accessOf, fetchAccount } from "../../client/access.ts";
import type { Access } from "../../client/http.ts";
import { type Agent, bareAgent, findAgent, namedAgent, slugOf } from "../../config/agents.ts";
import type { Config } from "../../config/config.ts";
import type { GatewayAgent } from "../../config/logins.ts";
import { Failure } from "../../core/failure.ts";

/** Before a slug, it means the gateway's agent even if a local one has that name. */
const PREFIX = "gateway:";

/** The one of a gateway's agents that has this id, name or list number. */
export function agentAmong(agents: readonly GatewayAgent[], reference: string): GatewayAgent | undefined {
  if (/^\d+$/.test(reference)) return agents[Number(reference) - 1];
  const wanted = slugOf(reference.normalize());
  return agents.find(({ id, slug }) => id === reference || slug === wanted || PREFIX + slug === wanted);
}

/** A gateway's agent that codes, under a name that means it on this machine. */
export function coderOf(access: Access, { id, slug }: GatewayAgent, config: Config): Agent {
  return { ...bareAgent(namedAgent(slug, config) ? PREFIX + slug : slug), coding: { ...access, agent: id } };
}

/** Returns what looks up the agents of a race or a batch. The gateway is asked only if one of `names` is not local. */
export async function coderFinder(names: (string | undefined)[], config: Config): Promise<(name: string) => Agent> {
  const isElsewhere = (name: string | undefined): boolean => name !== undefined && !namedAgent(name, config);
  const access = names.some(isElsewhere) ? accessOf() : undefined;
  const offered = access?.token ? (await fetchAccount(access)).agents : [];
  return (name) => {
    const agent = isElsewhere(name) ? agentAmong(offered, name) : undefined;
    if (!access || !agent) return findAgent(name, config);
    if (agent.codes) return coderOf(access, agent, config);
    throw new Failure("usage", `${agent.slug} is a gateway's agent that only answers questions.`, {
      remedy: "Choose another, or ask the gateway's operator to let it code.",
    });
  };
}
