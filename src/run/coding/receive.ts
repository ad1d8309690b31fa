import { join, posix } from "node:path";
import type { CodingResult } from "../../core/coding.ts";
import { Failure, messageOf } from "../../core/failure.ts";
import { layout } from "../../store/layout.ts";
import { replace } from "../../system/files.ts";
import { configured } from "../../system/git.ts";
import { withTreesOf } from "../../workspace/apply-state.ts";
import { unbundle } from "../../workspace/bundle.ts";
import { worktreeState } from "../../workspace/live-tree.ts";
import { addWork } from "../../workspace/update.ts";
import type { Job } from "../job.ts";

/** A log, as a worker's sandbox has it. */
const THEIR_LOG = /\/home\/agent\/\S*\/checks\/([\w-]+\.log)/g;

/** Puts a coding run's logs in the store, and its change in its worktree. `start` is the tree that it was sent. */
export async function receive(
  { id, spec, secrets }: Job,
  { logs, change }: CodingResult,
  start: string,
): Promise<void> {
  for (const [name, text] of Object.entries(logs)) replace(logOf(id, name), secrets.hide(text));
  const session = spec.session.id;
  const state = spec.permissions.edits === "none" ? undefined : worktreeState(session);
  if (!change || !state) return;
  await withTreesOf(layout.session(session, "ledger.json"), state, async (git) => {
    try {
      await unbundle(git, Buffer.from(change.base64, "base64"));
      // Before a file is touched: git refuses a tree that lacks an object, or has a path such as `..` or `.git`.
      await git.run(["rev-list", "--objects", "--quiet", `${change.tree}^{tree}`, `^${start}`]);
      await git.run([...configured("core.protectHFS=true", "core.protectNTFS=true"), "read-tree", change.tree]);
    } catch (error) {
      throw new Failure("damaged", `The change from the gateway was refused: ${messageOf(error)}`, {
        remedy: "Nothing of it was written. Tell the gateway's operator.",
      });
    }
  });
  await addWork(session, state, { base: start, tip: change.tree });
}

/** Some data from a worker, with the paths of its logs as they are here. No `log` in it leads anywhere else. */
export function withOwnLogs<T>(run: string, data: T): T {
  return JSON.parse(JSON.stringify(data), (key, value) => {
    if (typeof value !== "string") return value;
    if (key === "log") return logOf(run, posix.basename(value));
    return key === "remedy" ? value.replace(THEIR_LOG, (_, name) => logOf(run, name)) : value;
  });
}

function logOf(run: string, name: string): string {
  return join(layout.run(run, "checks"), /^[\w-]{1,100}\.log$/.test(name) ? name : "other.log");
}
