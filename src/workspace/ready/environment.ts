import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, relative } from "node:path";
import { destinationOf, isInside } from "../../system/paths.ts";
import type { Roots } from "./relocate.ts";

/** An activated virtualenv, direnv and `npm run` point these into the project. */
const NAME_PLACES = ["PATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "PYTHONPATH", "NODE_PATH", "CARGO_TARGET_DIR"];
/** These tools would otherwise install outside the worktree, where a set-up's result cannot be reused. */
const INSTALL_INSIDE = { POETRY_VIRTUALENVS_IN_PROJECT: "true", YARN_ENABLE_GLOBAL_CACHE: "false" };

/** An environment whose programs and imports come from the worktree, and not from the user's tree. */
export function worktreeEnvironment(
  env: Record<string, string>,
  { from, to }: Roots,
  { hasSetup, isClean }: { hasSetup: boolean; isClean?: boolean },
): Record<string, string> {
  // A repository of dotfiles holds every program that the user has installed.
  const isHome = isInside(destinationOf(env.HOME ?? homedir()) ?? "/", from);
  const moved = (name: string, entry: string): string[] => {
    const real = isAbsolute(entry) && !isHome ? destinationOf(entry) : undefined;
    if (!real || !isInside(real, from) || isInside(real, to)) return [entry];
    // Other programs in there, such as a toolchain, work on whichever tree they are run in.
    // A clean copy must do without the user's packages, which an agent in place may have altered.
    const stays =
      name === "PATH" && !existsSync(join(real, "..", "pyvenv.cfg")) && !(isClean && real.includes("node_modules"));
    return [join(to, relative(from, real)), ...(stays ? [entry] : [])];
  };
  const changed = NAME_PLACES.filter((name) => env[name]).map((name) => [
    name,
    env[name]
      ?.split(delimiter)
      .flatMap((entry) => moved(name, entry))
      .join(delimiter),
  ]);
  return { ...(hasSetup && INSTALL_INSIDE), ...env, ...Object.fromEntries(changed) };
}
