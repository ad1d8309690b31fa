import * as z from "zod/mini";
import { loadProject, type Project } from "../config/project.ts";
import type { RunHandle } from "../core/handle.ts";
import type { Receipt } from "../core/receipt.ts";
import { REQUEST_FIELDS, type RunRequest } from "../core/request.ts";
import { validRequest } from "../core/validation.ts";
import { askGateway } from "../features/gateway/ask.ts";
import { route } from "../features/gateway/route.ts";
import type { Caller, FullRequest } from "../run/request.ts";
import { resolve } from "../run/resolve.ts";
import { sealedProject } from "../run/sealed.ts";
import { submit } from "../run/submit.ts";
import { absolute } from "../system/paths.ts";
import { validOptions } from "./options.ts";
import { handleOf } from "./runs.ts";

/**
 * Starts a run and resolves once its keeper has it. It throws a `Failure` only for a wrong request
 * or config; whatever else goes wrong, a missing agent too, is in the run's receipt.
 */
export async function start(request: RunRequest): Promise<RunHandle> {
  return startRun(validOptions(REQUEST_FIELDS, request));
}

/** Runs a task to its end, and resolves to its receipt whatever the outcome. It throws only as `start` does. */
export async function run(request: RunRequest): Promise<Receipt> {
  return (await start(request)).wait();
}

/** @internal The way of every run from every surface. `loaded` is for a caller that has read the config already. */
export async function startRun(given: FullRequest, caller: Caller = {}, loaded?: Project): Promise<RunHandle> {
  const request = located({ ...given, ...validRequest(z.object(REQUEST_FIELDS), given) }, caller);
  const project = loaded ?? (request.sealed ? sealedProject() : loadProject(request.cwd ?? caller.folder ?? "."));
  const routed = request.unlistedAgent ? request : await route(request, project);
  if ("access" in routed) {
    const asked = await askGateway(request, routed, project, caller.grant);
    return "refusal" in asked ? handleOf(asked.record, asked) : asked;
  }

  let spec = await resolve(routed, caller, project);
  if ("refusal" in spec) return handleOf(spec.record, spec);
  if (spec.context) spec = await (await import("../features/context/context.ts")).withContext(spec, caller.signal);
  const taken = await submit(spec, caller.signal);
  if (!taken) return startRun(given, caller, project);
  return "refusal" in taken ? handleOf(taken.record, taken) : handleOf(taken, { attends: request.attended });
}

/** Makes a request's folders absolute, from the caller's own folder and within its grant. */
function located(request: FullRequest, { folder, grant }: Caller): FullRequest {
  const locate = (path: string): string => grant?.locate(path) ?? (folder ? absolute(path, folder) : path);
  return { ...request, cwd: request.cwd && locate(request.cwd), addDirs: request.addDirs?.map(locate) };
}
