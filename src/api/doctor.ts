import { accessSync, constants, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Agent, findAgent, knownAgents, locate } from "../config/agents.ts";
import { loadConfig } from "../config/config.ts";
import { type Problem, problemOf } from "../core/failure.ts";
import { type Permissions, POSTURES, type Posture, permissionsOf } from "../core/permissions.ts";
import type { Receipt } from "../core/receipt.ts";
import { DRIVERS } from "../drivers/index.ts";
import { isSignedIn, probe, requireRecent } from "../run/probe.ts";
import { findSandbox } from "../sandbox/find.ts";
import { guaranteeOf } from "../sandbox/guarantee.ts";
import { recentRuns, storedReceipt } from "../store/runs.ts";
import { makeFolder, remove } from "../system/files.ts";
import { tryGit } from "../system/git.ts";
import { configFile, stateFolder } from "../system/home.ts";
import { checkHostNetwork, checkProcessList, explainDenial } from "../system/host.ts";
import { newId } from "../system/ids.ts";
import { errandVersion } from "../system/install.ts";
import { run } from "./run.ts";

const RUNS_SEARCHED = 200;
/** agy asks its server, which may be out of reach. */
const SIGN_IN_MS = 15_000;

export interface AgentHealth {
  id: string;
  installed: boolean;
  path: string | null;
  version: string | null;
  /** Why it cannot run at all. */
  problem: Problem | null;
  /** Whether it has a login or a key, which its provider may yet refuse. Null if it cannot tell. */
  signedIn: boolean | null;
  /** How to sign it in. */
  signIn: string;
  /** What each posture holds with the installed version. Null if it cannot run. */
  postures: Record<Posture, { available: boolean; enforcedBy: string[]; summary: string }> | null;
  lastError: (Problem & { run: string; at: string }) | null;
}

export interface Health {
  errand: string;
  node: string;
  git: string | null;
  /** The program that confines runs, or why there is none. */
  sandbox: { available: boolean; detail: string };
  config: string;
  state: string;
  /** What stops every run on this machine. */
  problems: Problem[];
  agents: AgentHealth[];
}

/** Looks at this machine and each agent on it, without calling any model. */
export async function examine(): Promise<Health> {
  const problems: Problem[] = [];
  const attempt = <T>(step: () => T): T | undefined => {
    try {
      return step();
    } catch (error) {
      problems.push(problemOf(explainDenial(error)));
      return undefined;
    }
  };
  attempt(() => checkHostNetwork(process.env));
  attempt(checkProcessList);
  attempt(() => {
    makeFolder(stateFolder());
    accessSync(stateFolder(), constants.W_OK);
  });
  const sandbox = await findSandbox(process.env);
  const confinement = "program" in sandbox ? await findSandbox(process.env, true) : sandbox;
  const holds = ({ sandbox: wanted, confined }: Permissions): boolean =>
    wanted !== "none" && "program" in (confined ? confinement : sandbox);
  const config = attempt(loadConfig);
  const errors = attempt(lastErrors);
  const agents = await Promise.all(
    (config ? knownAgents(config) : []).map((agent) => examineAgent(agent, holds, errors?.get(agent.id))),
  );
  const git = await tryGit(["--version"], { cwd: tmpdir() }).catch(() => undefined);
  return {
    errand: errandVersion(),
    node: process.versions.node,
    git: /\d+\.\d+\.\d+/.exec(git?.stdout ?? "")?.[0] ?? null,
    sandbox:
      "program" in sandbox
        ? { available: true, detail: sandbox.program }
        : { available: false, detail: `${sandbox.missing} ${sandbox.remedy}` },
    config: configFile(),
    state: stateFolder(),
    problems,
    agents,
  };
}

export interface LiveTrial {
  steps: { name: string; passed: boolean }[];
  receipt: Receipt;
}

/** Tries a driver on the user's own account, with one short run in a folder of its own. */
export async function tryLive(reference: string): Promise<LiveTrial> {
  const agent = findAgent(reference, loadConfig());
  const cwd = mkdtempSync(join(tmpdir(), "errand-doctor-"));
  const word = `heron-${newId()}`;
  try {
    writeFileSync(join(cwd, "word.txt"), `${word}\n`);
    const prompt = "Read word.txt, write the word in it to a new file copy.txt, then answer with that word alone.";
    const receipt = await run({ agent: agent.id, prompt, cwd, posture: "edit", timeoutMs: 180_000 });
    const steps = [
      { name: "ended its turn", passed: receipt.outcome === "completed" },
      { name: "read a file and answered from it", passed: receipt.answer.includes(word) },
      {
        name: "wrote a file in its workspace",
        passed: receipt.changes?.some(({ path }) => path === "copy.txt") ?? false,
      },
      { name: "gave a conversation id", passed: receipt.conversation !== null },
    ];
    return { steps, receipt };
  } finally {
    remove(cwd);
  }
}

async function examineAgent(
  agent: Agent,
  holds: (permissions: Permissions) => boolean,
  lastError: AgentHealth["lastError"] = null,
): Promise<AgentHealth> {
  const path = locate(agent, process.env) ?? null;
  const health: AgentHealth = {
    id: agent.id,
    installed: path !== null,
    path,
    version: null,
    problem: null,
    signedIn: null,
    signIn: DRIVERS[agent.driver].signIn,
    postures: null,
    lastError,
  };
  try {
    const program = await probe(agent, { env: process.env, deadline: Number.POSITIVE_INFINITY });
    health.version = program.version;
    requireRecent(agent, program);
    health.signedIn = await isSignedIn(agent, program, { env: process.env, deadline: Date.now() + SIGN_IN_MS });
    const postures = POSTURES.map((posture) => {
      const permissions = permissionsOf(posture);
      const held = guaranteeOf(DRIVERS[agent.driver], permissions, program.help, holds(permissions));
      return "refused" in held
        ? [posture, { available: false, enforcedBy: [], summary: held.refused }]
        : [posture, { available: true, enforcedBy: held.enforcedBy, summary: held.summary }];
    });
    return { ...health, postures: Object.fromEntries(postures) };
  } catch (error) {
    return { ...health, problem: problemOf(explainDenial(error)) };
  }
}

function lastErrors(): Map<string, AgentHealth["lastError"]> {
  const errors = new Map<string, AgentHealth["lastError"]>();
  let searched = 0;
  for (const { draft } of recentRuns()) {
    const { error, endedAt } = storedReceipt(draft.run) ?? draft;
    if (error && error.code !== "cancelled" && !errors.has(draft.agent.id)) {
      errors.set(draft.agent.id, { ...error, run: draft.run, at: endedAt ?? draft.startedAt });
    }
    if (++searched === RUNS_SEARCHED) break;
  }
  return errors;
}
