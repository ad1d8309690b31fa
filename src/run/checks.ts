import { join } from "node:path";
import type { Problem } from "../core/failure.ts";
import { printable } from "../core/printable.ts";
import type { Check } from "../core/receipt.ts";
import { confine } from "../sandbox/sandbox.ts";
import { layout } from "../store/layout.ts";
import { exitOf } from "../system/child.ts";
import { makeFolder } from "../system/files.ts";
import { GrowingFile } from "../system/growing-file.ts";
import { newId } from "../system/ids.ts";
import { passedThrough } from "../system/memory.ts";
import { platform } from "../system/platform/index.ts";
import { type AgentSlot, LEFTOVERS_MS } from "./agent/slot.ts";
import type { Job } from "./job.ts";
import { markerOf } from "./keeper/protocol.ts";
import { limitsFile, PARENT_VARIABLE } from "./nesting.ts";
import { LARGEST_LOG } from "./recorder.ts";

/** How much of the end of a failed check's output goes back to the agent. */
const SENT_BACK = 8000;

export type Failed = Check & { ending: string };

/** Runs all of a run's checks in its workspace, under its deadline and confinement, and returns those that failed. */
export async function runChecks(job: Job, slot: AgentSlot): Promise<Failed[]> {
  const failed: Failed[] = [];
  makeFolder(layout.run(job.id, "checks"));
  for (const [index, command] of job.plan.checks.entries()) {
    if (job.reason) break;
    const round = (job.recorder.progress.receipt.fixes ?? 0) + 1;
    const log = join(layout.run(job.id, "checks"), `${round}-${index + 1}.log`);
    job.recorder.record({ type: "check", command, status: "started" });
    const { exitCode, ending } = await runCheck(job, slot, command, log);
    job.recorder.record({ type: "check", command, status: exitCode === 0 ? "passed" : "failed", exitCode, log });
    if (exitCode !== 0) failed.push({ command, exitCode, log, ending });
  }
  return failed;
}

export function failureOf(failed: readonly Failed[]): Problem {
  return {
    code: "check_failed",
    message: `${failed.map(described).join("; ")}.`,
    remedy: `Read ${failed[0]?.log}, then continue the session, or run again with --fix.`,
  };
}

export function fixPrompt(failed: readonly Failed[]): string {
  const reports = failed.map(
    (check) => `${described(check)}. The end of its output:\n<output>\n${printable(check.ending)}\n</output>`,
  );
  return `${reports.join("\n\n")}\n\nFix the cause, without weakening the check. It will be run again.`;
}

function described({ command, exitCode }: Check): string {
  return `The check \`${command}\` ${exitCode === null ? "was killed" : `exited with code ${exitCode}`}`;
}

async function runCheck(
  job: Job,
  slot: AgentSlot,
  command: string,
  path: string,
): Promise<Pick<Failed, "exitCode" | "ending">> {
  const { settings, env, confinement } = job.plan;
  const wrapper = confine(confinement, slot.scratch);
  const [program = "", ...args] = [...wrapper.argv, ...platform.shell(command)];
  // Its own marker, so that ending it spares a warm agent; and the keeper's, so that recovery finds it.
  const marker = markerOf(newId());
  const markers = { [marker]: "1", [markerOf(slot.keeper)]: "1", [PARENT_VARIABLE]: limitsFile(slot.scratch) };
  const child = platform.spawn(program, args, {
    cwd: settings.cwd,
    env: { ...env, ...wrapper.env, ...markers, PWD: settings.cwd },
  });
  const exited = exitOf(child);
  const tree = platform.tree(
    marker,
    child.pid === undefined ? undefined : { ...platform.identify(child.pid), wraps: wrapper.wraps },
  );
  child.stdin.end();

  const log = new GrowingFile(path, LARGEST_LOG);
  let ending = "";
  const keep = (text: string): void => {
    log.write(text);
    log.flush();
    ending = (ending + text).slice(-SENT_BACK);
    passedThrough(text.length);
  };
  const outputs = [child.stdout, child.stderr].map((stream) => ({ stream, masker: job.secrets.stream() }));
  for (const { stream, masker } of outputs)
    stream.setEncoding("utf8").on("data", (piece: string) => keep(masker.push(piece)));
  try {
    const exit = await Promise.race([exited, job.stopped]);
    await tree.end(exit ? Math.min(LEFTOVERS_MS, job.plan.graceMs) : job.plan.graceMs);
    return { exitCode: exit?.code ?? null, ending };
  } finally {
    for (const { stream, masker } of outputs) {
      stream.destroy();
      keep(masker.flush());
    }
    log.close();
  }
}
