import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { loadProject } from "../../src/config/project.ts";
import { verdictOf } from "../../src/core/settle.ts";
import { execute } from "../../src/run/execute.ts";
import { Job } from "../../src/run/job.ts";
import { resolve } from "../../src/run/resolve.ts";
import { storedReceipt } from "../../src/store/runs.ts";
import { createSession } from "../../src/store/sessions.ts";
import { repository, sh } from "../lab/git.ts";

// These tests run the source, which has no bundles to load.
vi.mock("../../src/shell/load.ts", async () => {
  const shell = await import("../../src/shell/main.ts");
  return { shell: () => shell };
});

async function jobIn(root, request) {
  const project = loadProject(root);
  const config = { ...project.config, stopGrace: 0, agents: { idle: { command: ["true"] } } };
  const spec = await resolve({ agent: "idle", prompt: "task", ...request }, {}, { ...project, config });
  createSession(spec.session);
  return new Job(spec, "00000000");
}

/** An agent that does its turns by `play`, and notes each prompt. */
function standIn(play) {
  const prompts = [];
  async function work(job, prompt) {
    prompts.push(prompt);
    await play(job);
    job.recorder.text("Done.");
    const verdict = job.reason ? verdictOf(job.reason) : { outcome: "completed", error: null };
    return async (found) => ({ ...verdict, ...found, structured: null, exit: null });
  }
  return { prompts, work };
}

const running = (script) => standIn((job) => sh(job.spec.workspace.path, script));

test.for([false, true])("a run ends in a stored receipt with its changes (worktree: %s)", async (worktree) => {
  const root = repository();
  const receipt = await execute(await jobIn(root, { worktree }), running("echo new > new"));

  expect(receipt).toMatchObject({ outcome: "completed", answer: "Done.", changes: [{ path: "new", status: "added" }] });
  expect(storedReceipt(receipt.run)).toEqual(receipt);
  expect(existsSync(join(root, "new"))).toBe(!worktree);
});

test("a failed check goes back to the agent with its output, until it passes or no fix is left", async () => {
  const root = repository();
  const checks = ["wc -l < a; test $(wc -l < a) -ge 5"];
  const agent = running("echo more >> a");

  expect(await execute(await jobIn(root, { checks, fix: 1 }), agent)).toMatchObject({ outcome: "check_failed" });
  expect(await execute(await jobIn(root, { checks, fix: 9 }), agent)).toMatchObject({ outcome: "completed", fixes: 1 });
  expect(agent.prompts).toEqual(["task", expect.stringMatching(/2\n/), "task", expect.stringMatching(/4\n/)]);
});

test("a stopped run keeps its changes, and runs no check", async () => {
  const agent = standIn((job) => {
    sh(job.spec.workspace.path, "echo new > new");
    job.stopAtDeadline();
  });

  expect(await execute(await jobIn(repository(), { checks: ["true"] }), agent)).toMatchObject({
    outcome: "timed_out",
    changes: [{ path: "new" }],
    checks: [],
  });
});

test("a run that is stopped in the queue starts nothing", async () => {
  const job = await jobIn(repository(), {});
  const agent = running("true");
  job.stopAtDeadline();

  expect((await execute(job, agent)).error.message).toContain("queued");
  expect(agent.prompts).toEqual([]);
});

test("an error of errand's own ends the agent, and still gives a receipt", async () => {
  let abandoned = false;
  const abandon = async () => {
    abandoned = true;
  };

  expect(await execute(await jobIn(repository(), {}), { ...running("echo new > new; exit 1"), abandon })).toMatchObject(
    {
      outcome: "failed",
      error: { code: "internal" },
      changes: [{ path: "new" }],
    },
  );
  expect(abandoned).toBe(true);
});
