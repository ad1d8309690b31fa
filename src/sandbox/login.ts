import { dirname } from "node:path";
import type { Agent } from "../config/agents.ts";
import { Failure } from "../core/failure.ts";
import { DRIVERS } from "../drivers/index.ts";
import type { Env } from "../drivers/setup.ts";
import { absolute, destinationOf } from "../system/paths.ts";

/**
 * Refuses a run whose login is a link to where it cannot write: it would spend the old token and lose the new one.
 * That folder is not simply opened, because a run can make such a link itself.
 */
export function checkLoginLink(agent: Agent, home: string, env: Env, isBarred: (path: string) => boolean): void {
  const { login } = DRIVERS[agent.driver];
  if (!login?.file || login.replacesLink) return;
  const file = absolute(login.file(home, env));
  const target = destinationOf(file);
  if (!target || !isBarred(target) || dirname(target) === destinationOf(dirname(file))) return;
  throw new Failure(
    "unsupported",
    `${file} is a link to ${target}, where a sandboxed ${agent.id} cannot save its login.`,
    {
      remedy: `Add ${dirname(target)} to agents.${agent.id}.state in errand's config, with "driver": "${agent.driver}".`,
    },
  );
}
