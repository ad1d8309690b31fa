import type { Launch } from "../../drivers/driver.ts";
import { replace } from "../../system/files.ts";
import { stateFolder } from "../../system/home.ts";
import { confine, type Jail } from "../../system/sandbox.ts";
import { limitsFile, PARENT_VARIABLE } from "../nesting.ts";
import type { Plan } from "../plan.ts";
import { markerOf } from "./protocol.ts";

/** Writes the files that an agent starts with, and returns its sandbox and environment. Runs and chats share this. */
export function stage(
  plan: Plan,
  launch: Pick<Launch, "files" | "env">,
  keeper: string,
  scratch: string,
): { jail: Jail; env: Record<string, string> } {
  for (const [path, content] of Object.entries(launch.files ?? {})) replace(path, content);
  const jail = confine(plan.confinement, scratch);
  const env = {
    ...plan.env,
    ...launch.env,
    ...(plan.env.ERRAND_HOME && { ERRAND_HOME: stateFolder() }),
    // opencode believes this over its real folder.
    PWD: plan.settings.cwd,
    [PARENT_VARIABLE]: limitsFile(scratch),
    [markerOf(keeper)]: "1",
    ...jail.env,
  };
  return { jail, env };
}
