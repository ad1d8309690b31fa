import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import { DRIVERS, sealingOf } from "../../drivers/index.ts";
import type { Launch, Setup } from "../../drivers/setup.ts";
import { confine, type Wrapper } from "../../sandbox/sandbox.ts";
import { enclose, SEALED_HOME } from "../../sandbox/sealed.ts";
import { makeFolder, replace } from "../../system/files.ts";
import { stateFolder } from "../../system/home.ts";
import { markerOf } from "../../system/platform/index.ts";
import type { Job } from "../job.ts";
import { limitsFile, PARENT_VARIABLE } from "../nesting.ts";

interface Staged {
  launch: Launch;
  wrapper: Wrapper;
  env: Record<string, string>;
  /** Where its process starts. */
  cwd: string;
  /** The setup, with its paths as the agent sees them. */
  seen: Setup;
}

/** Makes everything ready for a run's agent to start. */
export function stageRun(job: Job, setup: Setup): Staged {
  const { sealed, agent } = job.spec;
  if (!sealed) {
    const launch = DRIVERS[agent.driver].launch(setup);
    return { launch, ...stage(job, launch), cwd: setup.cwd, seen: setup };
  }
  makeFolder(join(setup.scratch, "home", "tmp"));
  const cwd = realpathSync.native(join(setup.scratch, "home"));
  const home = sealed.sandbox ? SEALED_HOME : cwd;
  const launch = sealingOf(agent.driver).launch({
    instructions: sealed.instructions,
    provider: sealed.provider,
    model: setup.model ?? "",
    home,
    nonce: setup.nonce,
  });
  for (const [path, content] of Object.entries(launch.files ?? {})) replace(join(cwd, relative(home, path)), content);
  const env = {
    PATH: sealed.path,
    HOME: home,
    PWD: home,
    TMPDIR: join(home, "tmp"),
    LANG: "C.UTF-8",
    ...launch.env,
    [markerOf(job.keeper)]: "1",
  };
  const wrapper = { argv: sealed.sandbox ? enclose(sealed.sandbox, cwd) : [], env: {}, wraps: sealed.sandbox !== null };
  // The model is in the agent's own settings, perhaps under another name.
  return { launch, wrapper, env, cwd, seen: { ...setup, cwd: home, scratch: home, model: null } };
}

/** Writes the files that an agent starts with, and returns its sandbox and environment. Runs and chats share this. */
export function stage(
  { spec, keeper, scratch }: Job,
  launch: Pick<Launch, "files" | "env">,
): { wrapper: Wrapper; env: Record<string, string> } {
  for (const [path, content] of Object.entries(launch.files ?? {})) replace(path, content);
  const wrapper = confine(spec.sandboxPolicy, scratch, spec.env);
  const env = {
    ...spec.env,
    ...launch.env,
    ...(spec.env.ERRAND_HOME && { ERRAND_HOME: stateFolder() }),
    // Or a look with `git status` would write the index.
    ...(spec.looks && { GIT_OPTIONAL_LOCKS: "0" }),
    // opencode believes this over its real folder.
    PWD: spec.workspace.path,
    [PARENT_VARIABLE]: limitsFile(scratch),
    [markerOf(keeper)]: "1",
    ...wrapper.env,
  };
  return { wrapper, env };
}
