import { realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { type Agent, locate, notInstalled } from "../config/agents.ts";
import { Failure, messageOf } from "../core/failure.ts";
import { oneLine } from "../core/printable.ts";
import type { QuotaWindow } from "../core/quota.ts";
import { Secrets } from "../core/secrets.ts";
import { causeOf } from "../core/trouble.ts";
import type { Model, Query } from "../drivers/driver.ts";
import { DRIVERS } from "../drivers/index.ts";
import type { Env } from "../drivers/setup.ts";
import { layout } from "../store/layout.ts";
import { type Capture, type Captured, capture, dismiss } from "../system/child.ts";
import { makeFolder, readRecord, replace } from "../system/files.ts";
import { stateFolder } from "../system/home.ts";
import { awaitRenewal } from "./agent/renewal.ts";

// A version manager's shim stays the same file when the program behind it is updated.
const FRESH_MS = 24 * 3_600_000;
const TIMEOUT_MS = 30_000;
const RENEWAL_MS = 15_000;

/** An agent's program as it is installed. */
export interface Program {
  path: string;
  /** Changes when the file does. */
  stamp: string;
  version: string | null;
  help: string;
}

/** Where and until when a program may be asked about itself. */
export interface ProbeLimits {
  env: Env;
  deadline: number;
  signal?: AbortSignal | undefined;
}

/** Finds an agent's program and learns its version and flags, once for each file and modification time. */
export async function probe(agent: Agent, limits: ProbeLimits): Promise<Program> {
  const driver = DRIVERS[agent.driver];
  const path = locate(agent, limits.env);
  if (!path) throw notInstalled(agent);
  const { mtimeMs, ctimeMs, size } = statSync(path);
  const stamp = `${realpathSync(path)} ${mtimeMs} ${ctimeMs} ${size}`;
  // Such a program has no flags to rely on. An ACP command gives its version in the handshake.
  if (driver.binaries.length === 0) return { path, stamp, version: null, help: "" };

  return cached(`${agent.driver} ${path}`, stamp, async () => {
    const [version, help] = await Promise.all([
      ask(agent, path, ["--version"], limits),
      driver.readsHelp ? ask(agent, path, ["--help"], limits) : undefined,
    ]);
    if ((help ?? version).code !== 0 || (help && !/^\s+--[a-z]/m.test(help.stdout + help.stderr))) {
      const subject = help ? "help cannot be read, so its flags are unknown" : "program does not start";
      throw new Failure("unsupported", `${agent.id}'s ${subject}: ${complaint(help ?? version, limits.env)}`, {
        remedy: `Check that \`${path} ${help ? "--help" : "--version"}\` works. ${driver.install}`,
      });
    }
    const number = version.code === 0 ? /\d+\.\d+\.\d+/.exec(version.stdout + version.stderr)?.[0] : undefined;
    return { path, stamp, version: number ?? null, help: help ? help.stdout + help.stderr : "" };
  });
}

export function requireRecent(agent: Agent, { version }: Program): void {
  const { oldest, install } = DRIVERS[agent.driver];
  if (!oldest || !version) return;
  const wanted = oldest.split(".").map(Number);
  const difference =
    version
      .split(".")
      .map((part, index) => Number(part) - (wanted[index] ?? 0))
      .find(Boolean) ?? 0;
  if (difference >= 0) return;
  throw new Failure("too_old", `${agent.id} ${version} is too old; update it to ${oldest} or later.`, {
    remedy: install,
  });
}

/** What is left of an agent's quota, if it can be asked. */
export async function quotaOf(agent: Agent, program: Program, limits: ProbeLimits): Promise<QuotaWindow[]> {
  const { quota } = DRIVERS[agent.driver];
  if (!quota) return [];
  // An old agy would send the question to its model.
  requireRecent(agent, program);
  return quota.parse((await query(agent, program, quota, limits)).stdout);
}

/** The models that an agent offers. Unless `fresh`, a recent answer will do: agy takes seconds to give one. */
export function modelsOf(agent: Agent, program: Program, limits: ProbeLimits, fresh: boolean): Promise<Model[]> {
  const { models: listing, signIn } = DRIVERS[agent.driver];
  const list = async (): Promise<Model[]> => {
    const reply = await query(agent, program, listing, limits);
    const models = listing.input || reply.code === 0 ? listing.parse(reply.stdout) : [];
    if (models.length > 0) return models;
    if (saysSignedOut(reply.stderr + reply.stdout)) {
      throw new Failure("unauthenticated", `${agent.id} lists its models only when it is signed in.`, {
        remedy: signIn,
      });
    }
    throw new Failure("unsupported", `${agent.id} listed no models: ${complaint(reply, limits.env)}`, {
      remedy: `Check the network, and that it is signed in. ${signIn}`,
    });
  };
  return cached(`models ${agent.id} ${program.path}`, program.stamp, list, fresh);
}

/** Whether an agent has a login or a key, which its provider may yet refuse. Null if it cannot tell. */
export async function isSignedIn(agent: Agent, program: Program, limits: ProbeLimits): Promise<boolean | null> {
  const status = DRIVERS[agent.driver].login?.status;
  if (!status) return null;
  if (status !== "models") return status.isSignedIn((await query(agent, program, status, limits)).stdout) ?? null;
  return modelsOf(agent, program, limits, true).then(
    () => true,
    (error) => (error instanceof Failure && error.code === "unauthenticated" ? false : null),
  );
}

function query(agent: Agent, program: Program, question: Query, limits: ProbeLimits): Promise<Captured> {
  const input = question.input?.(homedir());
  const env = { ...limits.env, ...DRIVERS[agent.driver].queryVariables?.(layout.temporary("queries")) };
  return ask(
    agent,
    program.path,
    [...agent.args, ...question.args],
    { ...limits, env },
    {
      input: input?.map((message) => `${JSON.stringify(message)}\n`).join(""),
      keepStdinOpen: input !== undefined,
      until: ({ stdout, stderr }) => saysSignedOut(stderr) || question.isComplete?.(stdout) === true,
    },
  );
}

function saysSignedOut(message: string): boolean {
  return causeOf({ message }) === "unauthenticated";
}

async function ask(
  agent: Agent,
  path: string,
  args: string[],
  limits: ProbeLimits,
  options?: Partial<Capture>,
): Promise<Captured> {
  const timeoutMs = Math.min(TIMEOUT_MS, limits.deadline - Date.now());
  try {
    // Not in the workspace, whose own settings some agents would load.
    const cwd = stateFolder();
    makeFolder(cwd);
    return await capture(path, args, {
      cwd,
      env: { ...limits.env, PWD: cwd },
      timeoutMs,
      signal: limits.signal,
      end: (child) => awaitRenewal(DRIVERS[agent.driver], limits.env, RENEWAL_MS).then(() => dismiss(child)),
      ...options,
    });
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException).syscall).startsWith("spawn")) throw error;
    throw new Failure("not_installed", `${path} cannot be started: ${messageOf(error)}`, {
      remedy: DRIVERS[agent.driver].install,
    });
  }
}

function complaint({ stdout, stderr, timedOut, code }: Captured, env: Env): string {
  if (timedOut) return "it did not answer in time.";
  return oneLine(new Secrets(env).hide(stderr || stdout), 300) || `it printed nothing, and exited with ${code}.`;
}

async function cached<T>(key: string, stamp: string, learn: () => Promise<T>, fresh = false): Promise<T> {
  const known = readRecord<{ stamp: string; at: number; value: T }>(layout.probe(key));
  if (!fresh && known?.stamp === stamp && Date.now() - known.at < FRESH_MS) return known.value;
  const value = await learn();
  replace(layout.probe(key), JSON.stringify({ version: 1, stamp, at: Date.now(), value }));
  return value;
}
