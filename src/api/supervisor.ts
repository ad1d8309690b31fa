// The process of one batch's supervisor, whose argument is the batch. Run again with `--died`, it starts a successor.
import { setTimeout as sleep } from "node:timers/promises";
import { type Plan, readPlan } from "../batch/plan.ts";
import { RESUME } from "../batch/receipt.ts";
import { Supervisor } from "../batch/supervisor/supervisor.ts";
import { loadProject } from "../config/project.ts";
import type { BatchReceipt } from "../core/batch.ts";
import { problemOf } from "../core/failure.ts";
import { noteGuard, readBatch } from "../store/batches.ts";
import { layout } from "../store/layout.ts";
import { damaged } from "../store/records.ts";
import { greet, startDetached } from "../system/detached.ts";
import { explainDenial } from "../system/host.ts";
import { newId } from "../system/ids.ts";
import { addressOf, clearAddress, takeLease } from "../system/lease.ts";
import { staySmall } from "../system/memory.ts";
import { firstMessage, listen } from "../system/socket.ts";
import { Bounds } from "./delegation/bounds.ts";
import { startReview } from "./review.ts";
import { startRun } from "./run.ts";
import { handleOf } from "./runs.ts";

/** For the dead one's git to finish, and so that one which cannot live does not take a whole core. */
const PAUSE_MS = 500;

const [id = "", died] = process.argv.slice(2);
const address = newId();

void (died ? succeed() : open()).then(() => {
  clearAddress(address);
  process.exit(0);
});

async function succeed(): Promise<void> {
  await sleep(PAUSE_MS);
  const { outcome, deadline = "" } = readBatch(id) ?? {};
  // One successor after the deadline still gets to end it.
  if (outcome === "running" && Date.now() < Date.parse(deadline) + 60_000)
    await startDetached("supervisor", [id]).catch(() => {});
}

async function open(): Promise<void> {
  let supervisor: Supervisor | undefined;
  try {
    // The one thing that it can be asked is to stop.
    await listen(addressOf(address), async (socket) => {
      if (await firstMessage(socket))
        supervisor?.stop({ code: "cancelled", message: "The batch was cancelled.", remedy: RESUME });
      socket.end();
    });
    if (!(await takeLease(layout.batch(id, "leases"), address))) return greet({});
    noteGuard(id, process.ppid);
    const [plan, receipt] = [readPlan(id), readBatch(id)];
    if (!plan || !receipt) throw damaged(layout.batch(id, plan ? "state.json" : "plan.json"));
    if (receipt.outcome !== "running") return greet({});
    supervisor = newSupervisor(plan, receipt);
  } catch (error) {
    return greet({ problem: problemOf(explainDenial(error)) });
  }
  greet({});
  staySmall();
  await supervisor.supervise();
}

function newSupervisor(plan: Plan, receipt: BatchReceipt): Supervisor {
  // Read once: the user may switch branches during the night, and their project file with it.
  const project = loadProject(plan.options.cwd);
  const grant =
    plan.roots &&
    new Bounds(project.cwd, { roots: plan.roots, autonomous: false, toAddRoot: "", toAllowAutonomous: "" });
  return new Supervisor(plan, receipt, project, {
    start: (request) => startRun(request, { grant }, project),
    review: startReview,
    open: handleOf,
  });
}
