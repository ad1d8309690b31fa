import { loadConfig } from "../../config/config.ts";
import { Failure } from "../../core/failure.ts";
import type { RunHandle } from "../../core/handle.ts";
import type { RunRequest } from "../../core/request.ts";
import type { Context } from "../../run/resolve.ts";
import { findSandbox } from "../../sandbox/sandbox.ts";
import { startWith } from "../run.ts";
import type { Bounds } from "./bounds.ts";
import type { RunParameters } from "./parameters.ts";

/** Starts the run that a model has asked for, within what the person has granted it. */
export async function delegate(parameters: RunParameters, bounds: Bounds, context: Context): Promise<RunHandle> {
  const { timeout_seconds, wait_seconds: _, ...passed } = parameters;
  const sandbox = await sandboxFor(parameters.checks ?? [], bounds);
  return startWithin(bounds, { ...passed, sandbox, timeoutMs: timeout_seconds && timeout_seconds * 1000 }, context);
}

/** Starts a run within `bounds`. It stays warm, since a model that has delegated once often follows up. */
export function startWithin(bounds: Bounds, request: RunRequest, context: Context): Promise<RunHandle> {
  const locate = (path: string): string => bounds.locate(path);
  return startWith(
    { ...request, cwd: request.cwd && locate(request.cwd), addDirs: request.addDirs?.map(locate) },
    { ...context, folder: bounds.folder, admit: bounds.admit, warm: true },
  );
}

/** The names of the checks that a model may ask for. */
export function checkNames(): string[] {
  return Object.keys(loadConfig().checks);
}

/** A check runs code that the agent may just have written, so without a sandbox it is as good as `autonomous`. */
async function sandboxFor(checks: readonly string[], bounds: Bounds): Promise<true | undefined> {
  if (checks.length === 0) return undefined;
  const known = checkNames();
  const unknown = checks.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new Failure("forbidden", `"${unknown}" is not the name of a check in the user's config.`, {
      remedy: `${known.length > 0 ? `Choose from: ${known.join(", ")}.` : "There is none yet."} The user adds one with \`errand config set checks.NAME COMMAND\`.`,
    });
  }
  if (bounds.autonomous) return undefined;
  const sandbox = await findSandbox(process.env);
  if ("missing" in sandbox)
    bounds.requireAutonomy(`Checks need a sandbox, and ${sandbox.missing}`, "Leave out the checks.");
  return true;
}
