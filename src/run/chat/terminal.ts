import { once } from "node:events";
import { Failure, messageOf } from "../../core/failure.ts";
import type { Exit } from "../../core/receipt.ts";
import { DRIVERS } from "../../drivers/index.ts";
import { layout } from "../../store/layout.ts";
import { readSession, updateSession } from "../../store/sessions.ts";
import { replace } from "../../system/files.ts";
import { platform } from "../../system/platform/index.ts";
import type { Root } from "../../system/platform/platform.ts";
import { within } from "../../system/timing.ts";
import { stage } from "../agent/launch.ts";
import type { Job } from "../job.ts";
import { markerOf } from "../keeper/protocol.ts";
import { handDown } from "../nesting.ts";
import type { ChatPlan } from "./plan.ts";
import { Trace } from "./trace.ts";

const LOOKOUT_MS = 2000;
/** Between the request to end and the kill. It is short because a person waits, and pi ignores the request in a dialog. */
const GRACE_MS = 3000;

/** Gives the terminal to the agent until it exits or the job is stopped, then ends all that it started. */
export async function runInForeground(job: Job, plan: ChatPlan, keeper: string): Promise<Exit | null> {
  const { settings, interactive, program, opening, deadline, depth } = plan;
  const { session } = plan.record.draft;
  const scratch = layout.keeper(session, keeper, "scratch");
  const resumed = readSession(session)?.conversation ?? null;
  const launch = interactive.launch({ ...settings, conversation: resumed, scratch, nonce: crypto.randomUUID() });
  const { wrapper, env } = stage(plan, launch, keeper, scratch);
  const folders = [settings.cwd, ...settings.addDirs];
  handDown(scratch, { run: job.id, session, folders, deadline, depth, posture: settings.posture, allowCommands: [] });
  const note = (root?: Root): void =>
    replace(layout.keeper(session, keeper, "agent.json"), JSON.stringify({ version: 1, root, foreground: true }));
  // Before the start too: a recovery that did not know this would end the user's shell with the agent.
  note();

  const restoreTerminal = platform.saveTerminal();
  const command = [program.path, ...program.args, ...launch.args];
  const first = opening === null ? [] : interactive.prompt(opening);
  const [file = "", ...args] = [...wrapper.argv, ...command, ...first];
  const child = platform.foreground(file, args, { cwd: settings.cwd, env });
  if (child.pid === undefined) {
    const [error] = await once(child, "error");
    throw new Failure("not_installed", `${program.path} cannot be started in ${settings.cwd}: ${messageOf(error)}`, {
      remedy: DRIVERS[plan.driver].install,
    });
  }
  const exited = new Promise<Exit>((resolve) => child.on("exit", (code, signal) => resolve({ code, signal })));
  const root = { ...platform.identify(child.pid), wraps: wrapper.wraps };
  const tree = platform.tree(markerOf(keeper), root, true);
  const trace = new Trace(plan, launch, resumed);
  const lookAround = (): void => {
    tree.observe();
    const conversation = trace.conversation();
    if (!conversation || conversation === job.recorder.progress.receipt.conversation) return;
    // As soon as it is known, so that a chat which is killed can still be resumed.
    updateSession(session, { conversation });
    job.recorder.record({ type: "agent", conversation });
  };
  try {
    note(root);
    const sandbox = plan.confinement ? wrapper.argv : undefined;
    job.recorder.record({ type: "started", command, sandbox, flags: launch.flags, agentTimeout: null, warm: false });
    const over = Promise.race([exited, job.stopped]).then(() => true);
    while (!(await within(LOOKOUT_MS, over))) lookAround();
    job.seal();
  } finally {
    await tree.end(Math.min(GRACE_MS, plan.graceMs));
    restoreTerminal();
  }
  lookAround();
  return (await within(1000, exited)) ?? null;
}
