import { loadProject } from "../../config/project.ts";
import { Failure } from "../../core/failure.ts";
import { DEFAULT_TIMEOUT_MS } from "../../run/deadline.ts";
import type { FullRequest } from "../../run/request.ts";
import { findSandbox } from "../../sandbox/find.ts";
import type { Bounds } from "./bounds.ts";
import type { RunParameters } from "./parameters.ts";

/** The request for a run that a model has asked for. It stays warm, since a model that has delegated once often follows up. */
export async function delegatedRequest(parameters: RunParameters, bounds: Bounds): Promise<FullRequest> {
  const { timeout_seconds, wait_seconds: _, ...passed } = parameters;
  const sandbox = await sandboxFor(parameters, bounds);
  const timeoutMs = timeout_seconds === undefined ? DEFAULT_TIMEOUT_MS : timeout_seconds * 1000;
  return { ...passed, sandbox, timeoutMs, staysWarm: true };
}

/** A check runs code that the agent may just have written, so without a sandbox it is as good as `autonomous`. */
export async function sandboxFor(
  { checks = [], cwd }: Pick<RunParameters, "checks" | "cwd">,
  bounds: Bounds,
): Promise<true | undefined> {
  if (checks.length === 0) return undefined;
  const known = Object.keys(loadProject(cwd ? bounds.locate(cwd) : bounds.folder).config.checks);
  const unknown = checks.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new Failure(
      "forbidden",
      `"${unknown}" is not the name of a check in the user's config or the trusted project file.`,
      {
        remedy: `${known.length > 0 ? `Choose from: ${known.join(", ")}.` : "There is none yet."} The user adds one with \`errand config set checks.NAME COMMAND\`.`,
      },
    );
  }
  if (bounds.autonomous) return undefined;
  const sandbox = await findSandbox(process.env);
  if ("missing" in sandbox)
    bounds.requireAutonomy(`Checks need a sandbox, and ${sandbox.missing}`, "Leave out the checks.");
  return true;
}
