import { expect } from "vitest";
import { agyLab, eventually } from "../lab/testing.ts";

/**
 * A stand-in that runs a task's `do:` line in a shell, and its `redo:` line whenever the work comes back. A task with a
 * `spent:` line is refused for quota while that command succeeds, in the words that it prints.
 */
export const worker = async ({ init, message, option, shell, tool, say, end, event, fs }) => {
  init();
  const line = (name) => new RegExp(`^\\s*${name}: (.*)`, "m").exec(message)?.[1];
  if (option("--json-schema")) {
    const verdict = /^\+.*sloppy/m.test(message) ? "request_changes" : "approve";
    return end({ structured_output: { verdict, summary: "Read it.", findings: [] } });
  }
  const spent = line("spent") && (await shell(line("spent")));
  if (spent) return end({ status: "ERROR", error: `RESOURCE_EXHAUSTED: ${spent}` });
  const memory = `${process.env.HOME}/.gemini/redo-${process.cwd().split("/").at(-1)}`;
  if (line("do")) fs.writeFileSync(memory, line("redo") ?? "true");
  event("step_update", { step_index: 99, state: "DONE", usage: { input_tokens: 90, output_tokens: 10 } });
  const command = line("do") ?? fs.readFileSync(memory, "utf8");
  const output = await shell(command);
  tool("run_command", { CommandLine: command });
  say(output || "done");
  end();
};

/** A lab whose workspace has a quick test, which fails while there is a file named `broken`, or both `left` and `right`. */
export async function batchLab(options) {
  const lab = await agyLab(worker, options);
  lab.write("lib.txt", "one\ntwo\nthree\n");
  lab.sh("git add -A; git commit -qm lib");
  return Object.assign(lab, {
    /** Writes tasks.md outside the repository, from titles and their lines. */
    tasks: (tasks) =>
      lab.write(
        "../tasks.md",
        Object.entries(tasks)
          .map(([title, lines]) => `## ${title}\n\n${[lines].flat().join("\n")}\n`)
          .join("\n"),
      ),
    batch: (...args) => lab.json(["batch", "../tasks.md", ...args]),
    detachBatch: async (...args) => (await lab.errand(["batch", "../tasks.md", "-d", ...args])).stdout.trim(),
    /** A command that ends once `open` has been called with the same name. */
    gate: (name = "go") => `until [ -e ${lab.dir}/${name} ]; do sleep 0.05; done`,
    open: (name = "go") => lab.write(`../${name}`, ""),
  });
}

export const TEST = "test ! -e broken && { test ! -e left || test ! -e right; }";

export const statesOf = ({ tasks }) => Object.fromEntries(tasks.map(({ id, state }) => [id, state]));

export const taskOf = ({ tasks }, id) => tasks.find((task) => task.id === id);

/** The ids in the trailers of a branch's commits, oldest first. */
export const landedOn = (lab, branch = "errand/tasks") =>
  lab.sh(`git log --reverse --format='%(trailers:key=Errand-Task,valueonly)' ${branch}`).split("\n").filter(Boolean);

export const untilTask = (lab, batch, id, facts) =>
  eventually(async () => taskOf(await lab.json(["show", batch]), id), 250).toMatchObject(facts);

/** All of the user's that a batch must leave as it is. */
export const usersState = (lab) =>
  lab.sh(
    "git rev-parse HEAD; git symbolic-ref HEAD; cksum .git/index; git --no-optional-locks status --porcelain; git diff-files -p",
  );

export function expectWorktrees(lab, count) {
  expect(lab.sh("git worktree list").trim().split("\n")).toHaveLength(1 + count);
}
