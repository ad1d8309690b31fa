import { join } from "node:path";
import { howItEnded, tailOf } from "../checks/run-command.ts";
import { NETWORK } from "../core/denials.ts";
import { Failure } from "../core/failure.ts";
import type { SandboxPolicy } from "../sandbox/rules.ts";
import { layout } from "../store/layout.ts";
import { makeFolder } from "../system/files.ts";
import type { Setup } from "../workspace/ready/prepare.ts";
import { runForJob } from "./command.ts";
import type { Job } from "./job.ts";
import type { RunSpec } from "./spec.ts";

/** The project's set-up, as it is run for a job. */
export function setupOf(job: Job): Setup | undefined {
  const { spec, recorder } = job;
  const { setup: command } = spec;
  if (command === undefined) return undefined;
  return {
    command,
    onReuse: () => recorder.record({ type: "setup", command, status: "reused", log: null }),
    async run() {
      makeFolder(layout.run(job.id, "checks"));
      const log = join(layout.run(job.id, "checks"), "setup.log");
      recorder.record({ type: "setup", command, status: "started" });
      const result = await runForJob(job, { command, log, cwd: spec.workspace.root, policy: policyOf(spec) });
      recorder.record({ type: "setup", command, status: result.exitCode === 0 ? "passed" : "failed", log });
      if (result.exitCode === 0) return;
      const refused = recorder.progress.denials.filter(({ tool }) => tool === NETWORK).map(({ detail }) => detail);
      throw new Failure("setup_failed", `The set-up \`${command}\` ${howItEnded(result)}.\n${tailOf(result)}`.trim(), {
        remedy: `Read ${log}. Then put right what it needs, or ${correctionFor(refused, spec)}.`,
      });
    },
  };
}

function correctionFor(refused: string[], { onWorker }: RunSpec): string {
  const hosts = refused.join(" and ");
  if (hosts && onWorker) return `ask the gateway's operator to allow ${hosts}`;
  return `${hosts ? `add ${hosts} to "allowHosts"` : 'correct "setup"'} in .errand.json and run \`errand trust\``;
}

/** Even for a readonly run, it must write the worktree. */
function policyOf({ sandboxPolicy: policy, workspace: { root } }: RunSpec): SandboxPolicy | null {
  return (
    policy && {
      ...policy,
      writable: [...policy.writable, root],
      readOnly: policy.readOnly.filter((path) => path !== root),
    }
  );
}
