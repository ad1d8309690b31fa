import { realpathSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import type { Agent } from "../config/agents.ts";
import { DEFAULTS } from "../config/config.ts";
import type { Project } from "../config/project.ts";
import { Failure } from "../core/failure.ts";
import type { RunRequest, Seal } from "../core/request.ts";
import { unsupported } from "../drivers/common.ts";
import { type DriverId, sealableDrivers, sealingOf } from "../drivers/index.ts";
import type { Env } from "../drivers/setup.ts";
import { programFiles } from "../sandbox/program-files.ts";
import { findSealedSandbox, type SealedSandbox } from "../sandbox/sealed.ts";
import { layout } from "../store/layout.ts";
import { findProgram } from "../system/paths.ts";
import { platform } from "../system/platform/index.ts";
import type { Root } from "../system/platform/platform.ts";

/** What a keeper needs to start a sealed agent. */
export interface Sealed extends Seal {
  /** The real path of its program, since the links to that are not in the sandbox. */
  program: string;
  /** Its PATH. */
  path: string;
  /** Null where there is no sandbox. */
  sandbox: SealedSandbox | null;
  /** The process with which the run ends. */
  caller: Root;
}

/** Neither the user's folder nor their config has a say in a sealed run. Its agent has nothing to save. */
export function sealedProject(): Project {
  const root = realpathSync.native("/");
  return { cwd: root, scope: root, config: { ...DEFAULTS, posture: "readonly", stopGrace: 0 }, file: {}, warnings: [] };
}

const OPTIONS = ["sealed", "prompt", "agent", "model", "timeoutMs", "deadline", "maxTokens", "env"];

// Given none, an agent would use its own, which is for coding with tools.
const NO_INSTRUCTIONS = "Answer the user's message.";

export function checkSealedRequest(request: RunRequest): void {
  const [extra] = Object.entries(request).find(([key, value]) => value !== undefined && !OPTIONS.includes(key)) ?? [];
  if (extra) throw new Failure("usage", `A sealed run cannot have "${extra}".`, { remedy: "Leave it out." });
  if (request.agent && request.model) return;
  throw new Failure("usage", "A sealed run has no default agent or model.", { remedy: "Name both." });
}

/** Enough to find an agent and ask for its version, without showing it the user's home. */
export function probingEnvironment(env: Env): Record<string, string> {
  return { PATH: env.PATH ?? env.Path ?? "", HOME: layout.temporary("home") };
}

export function requireSealable({ driver }: Agent, { provider }: Seal): void {
  const { apis } = sealingOf(driver);
  if (!apis.includes(provider.api))
    throw unsupported(`${driver} does not speak the ${provider.api} API.`, `Choose ${apis.join(" or ")}.`);
}

/** Decides how an installed agent is sealed on this machine, and throws if it cannot be. */
export async function seal({ driver }: Agent, given: Seal, installed: string, env: Env): Promise<Sealed> {
  const sandbox = await findSealedSandbox(env);
  requireSealedSandbox(driver, sandbox);
  const program = realpathSync.native(installed);
  const node = [findProgram(["node"], env) ?? []].flat().map((path) => realpathSync.native(path));
  return {
    provider: given.provider,
    instructions: given.instructions.trim() || NO_INSTRUCTIONS,
    program,
    path: [...node.map(dirname), "/usr/bin", "/bin"].join(delimiter),
    sandbox: "missing" in sandbox ? null : { program: sandbox.program, shown: [...node, ...programFiles(program)] },
    caller: platform.identify(process.pid),
  };
}

export function requireSealedSandbox(driver: DriverId, sandbox: Awaited<ReturnType<typeof findSealedSandbox>>): void {
  if (!("missing" in sandbox) || sealingOf(driver).readsNoFiles) return;
  const others = sealableDrivers().filter((id) => sealingOf(id).readsNoFiles);
  throw unsupported(
    `${driver} is sealed only inside a sandbox: ${sandbox.missing}`,
    `${sandbox.remedy} Otherwise choose ${others.join(" or ")}.`,
  );
}
