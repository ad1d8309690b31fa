import { realpathSync } from "node:fs";
import { join, relative } from "node:path";
import type { Launch, Setup } from "../../drivers/driver.ts";
import { DRIVERS, sealingOf } from "../../drivers/index.ts";
import { confine, type Wrapper } from "../../sandbox/sandbox.ts";
import { enclose, SEALED_HOME } from "../../sandbox/sealed.ts";
import { makeFolder, replace } from "../../system/files.ts";
import { stateFolder } from "../../system/home.ts";
import { markerOf } from "../keeper/protocol.ts";
import { limitsFile, PARENT_VARIABLE } from "../nesting.ts";
import type { Plan } from "../preflight.ts";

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
export function stageRun(plan: Plan, setup: Setup, keeper: string): Staged {
  const { sealed } = plan;
  if (!sealed) {
    const launch = DRIVERS[plan.driver].launch(setup);
    return { launch, ...stage(plan, launch, keeper, setup.scratch), cwd: setup.cwd, seen: setup };
  }
  makeFolder(join(setup.scratch, "home", "tmp"));
  const cwd = realpathSync.native(join(setup.scratch, "home"));
  const home = sealed.cell ? SEALED_HOME : cwd;
  const launch = sealingOf(plan.driver).launch({
    instructions: sealed.instructions,
    provider: sealed.provider,
    model: setup.model ?? "",
    home,
    get nonce(): string {
      return setup.nonce;
    },
  });
  for (const [path, content] of Object.entries(launch.files ?? {})) replace(join(cwd, relative(home, path)), content);
  const env = {
    PATH: sealed.path,
    HOME: home,
    PWD: home,
    TMPDIR: join(home, "tmp"),
    LANG: "C.UTF-8",
    ...launch.env,
    [markerOf(keeper)]: "1",
  };
  const wrapper = { argv: sealed.cell ? enclose(sealed.cell, cwd) : [], env: {}, wraps: sealed.cell !== null };
  // The model is in the agent's own settings, perhaps under another name.
  return { launch, wrapper, env, cwd, seen: { ...setup, cwd: home, scratch: home, model: null } };
}

/** Writes the files that an agent starts with, and returns its sandbox and environment. Runs and chats share this. */
export function stage(
  plan: Plan,
  launch: Pick<Launch, "files" | "env">,
  keeper: string,
  scratch: string,
): { wrapper: Wrapper; env: Record<string, string> } {
  for (const [path, content] of Object.entries(launch.files ?? {})) replace(path, content);
  const wrapper = confine(plan.confinement, scratch);
  const env = {
    ...plan.env,
    ...launch.env,
    ...(plan.env.ERRAND_HOME && { ERRAND_HOME: stateFolder() }),
    // opencode believes this over its real folder.
    PWD: plan.settings.cwd,
    [PARENT_VARIABLE]: limitsFile(scratch),
    [markerOf(keeper)]: "1",
    ...wrapper.env,
  };
  return { wrapper, env };
}
