import { join } from "node:path";
import { findAgent, locate, notInstalled } from "../../config/agents.ts";
import { type CodingResult, codingRequest, resultOfProblem } from "../../core/coding.ts";
import type { RunEvent } from "../../core/event.ts";
import { Failure, problemOf } from "../../core/failure.ts";
import { parseJson } from "../../core/json.ts";
import { oneLine, printableJson } from "../../core/printable.ts";
import type { Seal } from "../../core/request.ts";
import { check } from "../../core/validation.ts";
import { hostsIn } from "../../drivers/providers.ts";
import { requireSealable, sealedProject } from "../../run/sealed.ts";
import { CONFINED_MACHINE } from "../../sandbox/find.ts";
import { findSealedSandbox } from "../../sandbox/sealed.ts";
import { errandInside, type WorkerSandbox, workerSandbox } from "../../sandbox/worker.ts";
import { layout } from "../../store/layout.ts";
import { capture, exitOf } from "../../system/child.ts";
import { replace } from "../../system/files.ts";
import { newId } from "../../system/ids.ts";
import { existingFolder } from "../../system/paths.ts";
import { platform } from "../../system/platform/index.ts";
import { aborted, within, withTimeLimit } from "../../system/timing.ts";
import { type Assignment, BUNDLES, type Report } from "./protocol.ts";

/** How long a stopped run has to report what it had done. */
const LAST_WORD_MS = 20_000;

/** What a worker's machine offers to every coding run. */
export interface CodingMachine {
  /** Folders that a run can read besides the system's programs. Each one's `bin` goes on its PATH. */
  toolchains?: string[] | undefined;
  /** The variables of this process that a run gets. */
  allowEnv?: string[] | undefined;
}

/** Somebody else's run, for this machine to do. */
export interface CodingJob extends Seal, CodingMachine {
  /** claude, codex, opencode or pi. */
  agent: string;
  model: string;
  /** All that it may reach besides its provider. */
  allowHosts: string[];
  prompt: string;
  /** As its client sent it. It is checked here. */
  request: unknown;
  /** Git bundles that together have its trees. */
  bundles: AsyncIterable<Uint8Array>;
  /** In bytes. */
  largestChange: number;
  deadline: Date;
  /** Cancels it. */
  signal?: AbortSignal | undefined;
  onEvent?(event: RunEvent): void;
}

/**
 * Does a coding run in a sandbox that shows it only the system's programs, and ends with this process. It resolves
 * once nothing of the run is left on this machine. The result holds nothing of the machine, so a fault of that throws.
 */
export async function runCoding(job: CodingJob): Promise<CodingResult> {
  const { model, prompt, instructions, provider, allowHosts, allowEnv = [], largestChange } = job;
  const checked = check(codingRequest, job.request);
  if ("mismatch" in checked) {
    const message = `The worker cannot take this request: ${checked.mismatch}.`;
    return resultOfProblem({ code: "usage", message, remedy: "Use the release of errand that the gateway has." });
  }
  const agent = findAgent(job.agent, sealedProject().config);
  requireSealable(agent, job);
  const program = locate(agent, process.env);
  if (!program) throw notInstalled(agent);
  const assignment: Assignment = {
    ...{ model, prompt, instructions, provider, allowHosts, allowEnv, largestChange },
    request: checked.value,
    agent: agent.driver,
    deadline: Number(job.deadline),
  };
  const hosts = [...hostsIn([provider.baseUrl]), ...allowHosts];
  return withSandbox({ ...job, agent: program, hosts }, async (sandbox) => {
    let count = 0;
    for await (const bundle of job.bundles)
      replace(join(sandbox.folder, "home", BUNDLES, String(++count)), Buffer.from(bundle));
    return converse(sandbox, assignment, job);
  });
}

/** Why this machine cannot do coding runs; null if it can. */
export async function checkCoding(machine: CodingMachine = {}): Promise<string | null> {
  try {
    return await withSandbox({ ...machine, hosts: [] }, async (sandbox) => {
      const { child, ended } = startIn(sandbox, ["bwrap", ...CONFINED_MACHINE, "git", "--version"]);
      child.stdout.resume();
      const complaint = await ended;
      return complaint === undefined ? null : `git does not start in a sandbox inside another: ${complaint}`;
    });
  } catch (error) {
    return problemOf(error).message;
  }
}

async function withSandbox<T>(
  { agent, hosts, toolchains = [], allowEnv = [] }: Pick<WorkerSandbox, "agent" | "hosts"> & CodingMachine,
  work: (sandbox: WorkerSandbox) => Promise<T>,
): Promise<T> {
  const { env } = process;
  const found = await findSealedSandbox(env);
  if ("missing" in found) throw new Failure("unsupported", found.missing, { remedy: found.remedy });
  const shown = toolchains.map((path) => existingFolder(path, "The toolchain"));
  const folder = layout.temporary(newId());
  try {
    return await work({ program: found.program, folder, agent, toolchains: shown, hosts, env, allowEnv });
  } finally {
    // Not in this thread: dependencies take seconds to delete, and a worker that falls silent is taken for dead.
    await capture("/bin/sh", ["-c", 'chmod -R u+rwX "$0"; rm -rf "$0"', folder], { cwd: "/", env, timeoutMs: 600_000 });
  }
}

async function converse(sandbox: WorkerSandbox, assignment: Assignment, job: CodingJob): Promise<CodingResult> {
  const { child, ended } = startIn(sandbox, errandInside("coding"));
  let result: CodingResult | undefined;
  const { createInterface } = process.getBuiltinModule("node:readline");
  createInterface(child.stdout).on("line", (line) => {
    const report = (parseJson(line) ?? {}) as Report;
    if ("event" in report) job.onEvent?.(report.event);
    else result = report.result;
  });
  child.stdin.write(`${printableJson(assignment)}\n`);
  await withTimeLimit(assignment.deadline - Date.now(), job.signal, (stop) => Promise.race([ended, aborted(stop)]));
  // At its deadline it stops by itself.
  if (job.signal?.aborted) child.stdin.end();
  await within(LAST_WORD_MS, ended);
  child.kill("SIGKILL");
  const complaint = await ended;
  if (result) return result;
  throw new Failure("crashed", `The run's sandbox ended without a result: ${complaint}`, { remedy: "Run it again." });
}

/** `ended` has the end of its stderr if it failed. All that it started has then gone with it. */
function startIn(
  sandbox: WorkerSandbox,
  command: string[],
): { child: ReturnType<typeof platform.spawn>; ended: Promise<string | undefined> } {
  const { argv, env, connect } = workerSandbox(sandbox);
  const [program = "", ...args] = [...argv, ...command];
  const child = platform.spawn(program, args, { cwd: "/", env, hasChannel: true });
  // The errand in there allows the same hosts, and so is the one to hear of a refusal.
  connect?.(child, () => {});
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (piece: string) => {
    stderr = (stderr + piece).slice(-2000);
  });
  const ended = Promise.all([exitOf(child), new Promise((closed) => child.stdout.once("close", closed))]);
  return { child, ended: ended.then(([{ code }]) => (code === 0 ? undefined : oneLine(stderr, 500))) };
}
