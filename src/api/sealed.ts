import { findAgent } from "../config/agents.ts";
import { Failure, type Problem, problemOf } from "../core/failure.ts";
import { isOver } from "../core/outcome.ts";
import { sealableDrivers } from "../drivers/index.ts";
import { currentReceipt } from "../run/follow.ts";
import { probe, requireRecent } from "../run/probe.ts";
import { probingEnvironment, requireSealedSandbox, sealedProject } from "../run/sealed.ts";
import { findSealedSandbox } from "../sandbox/sealed.ts";
import { layout } from "../store/layout.ts";
import { findRun } from "../store/runs.ts";
import { readSession } from "../store/sessions.ts";
import { remove } from "../system/files.ts";
import { eraseSession } from "./erase.ts";

export interface SealingReport {
  /** Why this machine has no sandbox for sealed runs; null if it has one. */
  noSandbox: string | null;
  /** Each agent that errand can seal. `problem` is why it would be `not_run` here. */
  agents: { id: string; version: string | null; problem: Problem | null }[];
}

/** What can be sealed on this machine. What it learns is remembered, so the first run is as quick as the rest. */
export async function checkSealing(): Promise<SealingReport> {
  const env = probingEnvironment(process.env);
  const sandbox = await findSealedSandbox(env);
  const agents = sealableDrivers().map(async (id) => {
    const agent = findAgent(id, sealedProject().config);
    let version: string | null = null;
    try {
      const program = await probe(agent, { env, deadline: Number.POSITIVE_INFINITY });
      version = program.version;
      requireRecent(agent, program);
      requireSealedSandbox(id, sandbox);
      return { id, version, problem: null };
    } catch (error) {
      return { id, version, problem: problemOf(error) };
    }
  });
  return { noSandbox: "missing" in sandbox ? sandbox.missing : null, agents: await Promise.all(agents) };
}

/** Deletes all that errand has stored of a sealed run that is over. */
export async function deleteSealedRun(id: string): Promise<void> {
  const record = findRun(id, "/");
  const { run } = record.draft;
  if (!record.sealed) throw new Failure("usage", `Run ${run} is not sealed.`, { remedy: "Use `errand prune`." });
  if (!isOver((await currentReceipt(record)).outcome))
    throw new Failure("usage", `Run ${run} is still at work.`, { remedy: "Cancel it, or wait for it, first." });
  // A run that was refused has none.
  const session = readSession(record.draft.session);
  if (session) await eraseSession(session.id, { force: true });
  remove(layout.run(run));
}
