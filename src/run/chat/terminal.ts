import { once } from "node:events";
import { Failure, messageOf } from "../../core/failure.ts";
import type { Exit } from "../../core/receipt.ts";
import { DRIVERS } from "../../drivers/index.ts";
import { layout } from "../../store/layout.ts";
import { readSession, updateSession } from "../../store/sessions.ts";
import { replace } from "../../system/files.ts";
import { markerOf, platform } from "../../system/platform/index.ts";
import type { Root } from "../../system/platform/platform.ts";
import { within } from "../../system/timing.ts";
import { stage } from "../agent/launch.ts";
import type { Job } from "../job.ts";
import { handDown } from "../nesting.ts";
import { settingsOf } from "../spec.ts";
import { interactiveOf, openingOf } from "./interactive.ts";
import { Trace } from "./trace.ts";

const LOOKOUT_MS = 2000;
/** Between the request to end and the kill. It is short because a person waits, and pi ignores the request in a dialog. */
const GRACE_MS = 3000;

/** Gives the terminal to the agent until it exits or the job is stopped, then ends all that it started. */
export async function runInForeground(job: Job): Promise<Exit | null> {
  const { spec, keeper, scratch } = job;
  const { program, workspace } = spec;
  const session = spec.session.id;
  const resumed = readSession(session)?.conversation ?? null;
  const setup = { ...settingsOf(spec), conversation: resumed, scratch, nonce: crypto.randomUUID() };
  const launch = interactiveOf(spec).launch(setup);
  const { wrapper, env } = stage(job, launch);
  handDown(scratch, spec);
  const note = (root?: Root): void =>
    replace(layout.keeper(session, keeper, "agent.json"), JSON.stringify({ version: 1, root, foreground: true }));
  // Before the start too: a recovery that did not know this would end the user's shell with the agent.
  note();

  const restoreTerminal = platform.saveTerminal();
  const command = [program.path, ...spec.agent.args, ...launch.args];
  const [file = "", ...args] = [...wrapper.argv, ...command, ...openingOf(spec)];
  const child = platform.foreground(file, args, { cwd: workspace.path, env, hasChannel: Boolean(wrapper.connect) });
  wrapper.connect?.(child, (host) => job.recorder.refused(host));
  if (child.pid === undefined) {
    const [error] = await once(child, "error");
    throw new Failure("not_installed", `${program.path} cannot be started in ${workspace.path}: ${messageOf(error)}`, {
      remedy: DRIVERS[spec.agent.driver].install,
    });
  }
  const exited = new Promise<Exit>((resolve) => child.on("exit", (code, signal) => resolve({ code, signal })));
  const root = { ...platform.identify(child.pid), wraps: wrapper.wraps };
  const tree = platform.tree(markerOf(keeper), root, true);
  const trace = new Trace(spec, launch, resumed);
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
    const sandbox = spec.sandboxPolicy ? wrapper.argv : undefined;
    job.recorder.record({ type: "started", command, sandbox, flags: launch.flags, agentTimeout: null, warm: false });
    const over = Promise.race([exited, job.stopped]).then(() => true);
    while (!(await within(LOOKOUT_MS, over))) lookAround();
    job.endWork();
  } finally {
    await tree.end(Math.min(GRACE_MS, job.graceMs));
    restoreTerminal();
  }
  lookAround();
  return (await within(1000, exited)) ?? null;
}
