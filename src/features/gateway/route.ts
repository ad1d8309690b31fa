import { accessAt, accessOf, fetchAccount, storedAgents } from "../../client/access.ts";
import type { Access } from "../../client/http.ts";
import { knownAgents, namedAgent, slugOf } from "../../config/agents.ts";
import type { GatewayAgent } from "../../config/logins.ts";
import type { Project } from "../../config/project.ts";
import { Failure } from "../../core/failure.ts";
import type { FullRequest } from "../../run/request.ts";
import { sessionNamed } from "../../run/session.ts";
import type { Session } from "../../store/sessions.ts";

export interface Destination {
  access: Access;
  agent: Pick<GatewayAgent, "id" | "slug">;
  /** The session that the request continues. */
  earlier: Session | undefined;
}

/**
 * Where on a gateway a request goes; or the request for this machine, with any list number made a name. A local
 * agent keeps its name whatever a gateway calls its own, so no prompt leaves this machine because of someone else.
 */
export async function route(request: FullRequest, { config, scope }: Project): Promise<Destination | FullRequest> {
  const { gateway: choice } = request;
  const earlier = request.session === undefined ? undefined : sessionNamed(request.session, scope);
  const reference = request.agent ?? (earlier ? undefined : config.agent);
  if (reference === undefined) {
    const { gateway, agent: slug = "" } = earlier ?? {};
    return gateway ? { access: accessAt(gateway.base, choice), agent: { id: gateway.agent, slug }, earlier } : request;
  }
  const isNumber = /^\d+$/.test(reference);
  const access = !isNumber && namedAgent(reference, config) ? undefined : accessOf(choice);
  if (!access) return request;

  const local = knownAgents(config);
  const find = (agents: GatewayAgent[]): GatewayAgent | undefined =>
    isNumber
      ? agents[Number(reference) - 1]
      : agents.find(
          ({ id, slug }) => id === reference || slug === slugOf(reference.replace(/^gateway:/, "").normalize()),
        );
  let agents = storedAgents(access);
  // The gateway is asked for its list, and is not sent a prompt whose agent may just be misspelt.
  if (access.token && (isNumber ? agents.length === 0 : !find(agents))) ({ agents } = await fetchAccount(access));
  const agent = find(agents);
  if (agent) return { access, agent, earlier };
  const numbered = isNumber && local[Number(reference) - 1 - agents.length];
  if (numbered) return { ...request, agent: numbered.id };
  const names = `Choose one of: ${[...agents.map(({ slug }) => slug), ...local.map(({ id }) => id)].join(", ")}.`;
  if (access.token) throw new Failure("usage", `There is no agent "${reference}".`, { remedy: names });
  const message = `There is no agent "${reference}" here, and you are not logged in to ${access.base}.`;
  throw new Failure("unauthenticated", message, {
    remedy: `Run \`errand login --base ${access.base}\`. Or: ${names}`,
  });
}
