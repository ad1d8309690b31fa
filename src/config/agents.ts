import { Failure } from "../core/failure.ts";
import { BUILT_IN, DRIVERS, type DriverId } from "../drivers/index.ts";
import type { Env } from "../drivers/setup.ts";
import { findProgram } from "../system/paths.ts";
import type { Config } from "./config.ts";
import { readLogins } from "./logins.ts";

/** A name that users can ask for: a driver, a preset of one, or an ACP command. */
export interface Agent {
  id: string;
  name: string;
  slug: string;
  description: string;
  driver: DriverId;
  /** The names or paths of its program, and the arguments that come before the driver's own. */
  programs: readonly string[];
  args: string[];
  /** More folders that it must be able to write in a sandbox. */
  state: string[];
  model: string | null;
  effort: string | null;
  instructions: string | null;
  /** Set for a gateway's agent that codes. It has no program here. */
  coding?: CodingPlace;
}

export interface CodingPlace {
  base: string;
  token?: string | undefined;
  /** The gateway's id for the agent. */
  agent: string;
}

/** An agent that is no more than a name. */
export function bareAgent(id: string): Agent {
  const settings = { programs: [], args: [], state: [], model: null, effort: null, instructions: null };
  return { id, name: id, slug: id, description: "", driver: "acp", ...settings };
}

/** The built-in agents, then those from config. An entry with a built-in's name takes its place. */
export function knownAgents(config: Config): Agent[] {
  const entries: Config["agents"] = {
    ...Object.fromEntries(BUILT_IN.map((driver) => [driver, { driver }])),
    ...config.agents,
  };
  return Object.entries(entries).map(([id, { driver = "acp", command = [], ...entry }]) => {
    const { name, description, binaries } = DRIVERS[driver];
    const ownProgram = driver === "agy" ? [config.agyBin] : command.slice(0, 1);
    return {
      id,
      name: id === driver ? name : id,
      slug: slugOf(id),
      description: entry.description ?? (id === driver || driver === "acp" ? description : `A preset of ${name}`),
      driver,
      programs: ownProgram.length > 0 ? ownProgram : binaries,
      args: command.slice(1),
      state: entry.state ?? [],
      model: entry.model ?? (driver === "agy" ? config.agyDefaultModel : undefined) ?? null,
      effort: entry.effort ?? null,
      instructions: entry.instructions ?? null,
    };
  });
}

/** The agent with this id, slug or name, if there is one. */
export function namedAgent(reference: string, config: Config): Agent | undefined {
  const agents = knownAgents(config);
  const slug = slugOf(reference);
  return (
    agents.find(({ id }) => id === reference) ??
    agents.find((each) => each.slug === slug) ??
    agents.find(({ name, id }) => slugOf(name) === slug || DRIVERS[id as DriverId]?.binaries.includes(slug))
  );
}

/** The agent with this id, slug, name or list number. A gateway's agents have the first numbers. */
export function findAgent(reference: string, config: Config): Agent {
  const agents = knownAgents(config);
  const numbered = (): Agent | undefined => {
    const { current, logins } = readLogins();
    return agents[Number(reference) - 1 - (logins[current ?? ""]?.agents.length ?? 0)];
  };
  const agent = /^\d+$/.test(reference) ? numbered() : namedAgent(reference, config);
  if (agent) return agent;
  throw new Failure("usage", `There is no agent "${reference}".`, {
    remedy: `Choose one of: ${agents.map(({ id }) => id).join(", ")}. A gateway's agents need \`errand login\`.`,
  });
}

/** The path of an agent's program, if it is installed. */
export function locate(agent: Agent, env: Env): string | undefined {
  return findProgram(agent.programs, env, DRIVERS[agent.driver].installFolders?.(env));
}

export function notInstalled({ id, programs, driver }: Agent): Failure {
  return new Failure("not_installed", `${id} is not installed: there is no program ${programs.join(" or ")}.`, {
    remedy: DRIVERS[driver].install,
  });
}

/** The agent for a request that names none. Only a person is given the first of several, and is told so. */
export function defaultAgent(config: Config, env: Env, attended: boolean): { agent: Agent; announcement?: string } {
  if (config.agent) return { agent: findAgent(config.agent, config) };
  const installed = knownAgents(config).filter(
    (agent) => (agent.id === agent.driver || agent.driver === "acp") && locate(agent, env),
  );
  const [agent] = installed;
  if (agent && (installed.length === 1 || attended)) {
    const which = installed.length === 1 ? "only" : "first";
    return { agent, announcement: `No agent was named, so ${agent.id} runs this: it is the ${which} one installed.` };
  }
  if (!agent) {
    throw new Failure("usage", `No agent is installed. errand drives ${BUILT_IN.join(", ")}.`, {
      remedy: "`errand doctor` says how to install each.",
    });
  }
  throw new Failure("usage", `Several agents are installed: ${installed.map(({ id }) => id).join(", ")}.`, {
    remedy: "Name one with --agent, or set a default with `errand config set agent NAME`.",
  });
}

export function slugOf(name: string): string {
  return name
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, "-");
}
