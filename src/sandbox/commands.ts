import { bareAgent } from "../config/agents.ts";
import type { Permissions } from "../core/permissions.ts";
import { confinementOf } from "./confined/confinement.ts";
import { sandboxPolicyOf } from "./policy.ts";
import type { SandboxPolicy } from "./rules.ts";

/** It has no state, login or provider. */
const NO_AGENT = bareAgent("errand");

/**
 * The sandbox and the environment for commands that run apart from any agent, in copies of the repository at `scope`.
 * They are as strict as `permissions` say, and the policy lets nothing be written until a copy is added to it.
 */
export async function sandboxForCopies(
  scope: string,
  permissions: Permissions,
  env: Record<string, string>,
): Promise<{ policy: SandboxPolicy | null; env: Record<string, string> }> {
  const session = { scope, worktree: true, habits: { addDirs: [] } };
  const workspace = { path: scope, root: scope, worktree: false };
  const run = { agent: NO_AGENT, session, workspace, permissions: { ...permissions, edits: "none" as const }, env };
  const policy = await sandboxPolicyOf({ ...run, program: { path: "/bin/sh" }, hasProjectCommands: true });
  return policy && permissions.confined ? confinementOf(policy, { ...run, model: null }) : { policy, env };
}
