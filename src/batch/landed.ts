// The branch is the record of what has landed. Whatever the store says, a task has if its commit is there.
import type { BatchReceipt, TaskReceipt } from "../core/batch.ts";
import { PROOF_VERDICTS } from "../core/proof.ts";
import { fromBytes, git, items } from "../system/git.ts";
import { isId } from "../system/ids.ts";
import { refOf } from "../workspace/branch.ts";

export interface TaskCommit extends Pick<TaskReceipt, "verdict" | "agent"> {
  commit: string;
  batch: string;
  task: string;
}

/** The commits that any batch has made on a branch since `base`, newest first. */
export async function taskCommits(root: string, branch: string, base: string): Promise<TaskCommit[]> {
  const flags = ["-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%B", "--ignore-missing"];
  const log = await git(["log", ...flags, refOf(branch), `^${base}`, "--"], { cwd: root });
  return items(fromBytes(log)).flatMap((entry) => {
    // Not git's own reading of trailers, which the user's config or a line of the task could upset. errand's come last.
    const [commit = "", ...lines] = entry.split("\n");
    const [batch = "", task, said, agent = ""] = ["Batch", "Task", "Verdict", "Agent"].map((name) =>
      lines.findLast((line) => line.startsWith(`Errand-${name}: `))?.replace(/^\S+ /, ""),
    );
    const verdict = PROOF_VERDICTS.find((each) => each === said) ?? null;
    return isId(batch) && task ? { commit, batch, task, verdict, agent } : [];
  });
}

/** Puts each task's state right by the branch. */
export async function agreeWithBranch({ batch, root, branch, base, tasks }: BatchReceipt): Promise<void> {
  const own = (await taskCommits(root, branch, base)).filter((each) => each.batch === batch);
  const commits = new Map(own.map((each) => [each.task, each]));
  for (const task of tasks) {
    const { commit, verdict, agent } = commits.get(task.id) ?? {};
    if (commit)
      Object.assign(task, {
        state: "landed",
        commit,
        verdict,
        agent,
        reason: null,
        activity: null,
        needsPerson: false,
      });
    else if (task.state === "landed")
      Object.assign(task, {
        state: "waiting",
        session: null,
        commit: null,
        reason: "Its commit is no longer on the branch.",
      });
  }
}
