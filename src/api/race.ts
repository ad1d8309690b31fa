import * as z from "zod/mini";
import { loadProject } from "../config/project.ts";
import type { RunHandle } from "../core/handle.ts";
import type { Receipt } from "../core/receipt.ts";
import { REQUEST_FIELDS } from "../core/request.ts";
import { phrase } from "../core/validation.ts";
import { finishRace, type RaceRequest, raceRequests } from "../features/race/race.ts";
import type { Caller } from "../run/request.ts";
import { flag, validOptions } from "./options.ts";
import { startRun } from "./run.ts";

/**
 * Gives one task to several agents, and resolves to their receipts, best first. Nothing is applied.
 * With `first`, the first run to pass cancels the rest.
 */
export async function race(request: RaceRequest & { first?: boolean }): Promise<Receipt[]> {
  const { agent, worktree, session, conversation, model, sealed, ...shared } = REQUEST_FIELDS;
  const { first = false, ...task } = validOptions({ ...shared, agents: z.array(phrase), first: flag }, request);
  return finishRace(await startRace(task), { first });
}

/** @internal Every agent is looked up first, so that a misspelt one starts none. */
export async function startRace(request: RaceRequest, caller: Caller = {}): Promise<RunHandle[]> {
  const project = loadProject(request.cwd ?? ".");
  const requests = await raceRequests(request, project.config);
  return Promise.all(requests.map((each) => startRun(each, caller, project)));
}
