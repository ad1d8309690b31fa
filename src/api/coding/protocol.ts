// What passes between a worker and the errand in its sandbox, as lines of JSON on stdin and stdout.
import type { CodingRequest, CodingResult } from "../../core/coding.ts";
import type { RunEvent } from "../../core/event.ts";
import type { Seal } from "../../core/request.ts";
import type { DriverId } from "../../drivers/index.ts";

/** Where the bundles lie in the sandbox's home. */
export const BUNDLES = "bundles";

/** The one line of stdin. The run is cancelled when that closes. */
export interface Assignment extends Seal {
  agent: DriverId;
  model: string;
  prompt: string;
  request: CodingRequest;
  allowHosts: string[];
  allowEnv: string[];
  deadline: number;
  largestChange: number;
}

/** A line of stdout. The result is the last. */
export type Report = { event: RunEvent } | { result: CodingResult };
