import { existsSync } from "node:fs";
import type { Posture } from "../core/permissions.ts";
import type { Criteria } from "../core/proof.ts";
import type { RunRequest } from "../core/request.ts";
import { existingFolder } from "../system/paths.ts";

/** What a follow-up keeps from the run before it, unless it says otherwise. */
export interface SessionDefaults {
  posture: Posture;
  allowCommands: string[];
  allowHosts?: string[] | undefined;
  allowEnv?: string[] | undefined;
  model: string | null;
  effort: string | null;
  addDirs: string[];
  sandbox?: boolean;
  agentSandbox: boolean;
  /** What proves the session's work, and the folder that it runs in. False once it has been turned off. */
  test?: (Criteria & { cwd: string }) | false | undefined;
  /** Commands are left to the user's own settings for agy, instead of being refused. */
  ownRules?: true;
}

/** A run's own choices, over those of its session's `last` run, over the configured ones. */
export function nextDefaults(
  request: RunRequest & { ownRules?: boolean },
  last: SessionDefaults | undefined,
  configured: Pick<SessionDefaults, "posture" | "model" | "effort">,
): SessionDefaults {
  return {
    posture: request.posture ?? last?.posture ?? configured.posture,
    allowCommands: request.allowCommands ?? last?.allowCommands ?? [],
    allowHosts: request.allowHosts ?? last?.allowHosts,
    allowEnv: request.allowEnv ?? last?.allowEnv,
    model: request.model ?? last?.model ?? configured.model,
    // An effort belongs to the model that it was chosen for.
    effort: request.effort ?? (request.model ? null : (last?.effort ?? configured.effort)),
    addDirs: (request.addDirs ?? last?.addDirs.filter((dir) => existsSync(dir)) ?? []).map((dir) =>
      existingFolder(dir, "The extra folder"),
    ),
    sandbox: request.sandbox ?? last?.sandbox ?? false,
    test: request.test === false ? false : last?.test,
    agentSandbox: request.agentSandbox ?? last?.agentSandbox ?? false,
    ...((request.ownRules ?? (!request.posture && last?.ownRules)) && { ownRules: true }),
  };
}
