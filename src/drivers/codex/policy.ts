import { unsupported } from "../common.ts";
import type { Setup } from "../setup.ts";

export const EFFORTS = ["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent"];

export interface CodexPolicy {
  approvalPolicy: "untrusted" | "on-request" | "never";
  sandboxPolicy: { type: string; [setting: string]: unknown };
}

/** A posture in codex's terms. */
export function policyOf({ edits, commands, addDirs, scratch, agentSandbox, cannotNest }: Setup): CodexPolicy {
  if (cannotNest) {
    if (agentSandbox)
      throw unsupported("codex cannot start its own sandbox inside errand's here.", "Leave out --agent-sandbox.");
    // Without a sandbox of its own, it must ask about each command, as the other agents do.
    const sandboxPolicy = { type: "externalSandbox", networkAccess: "enabled" };
    return { approvalPolicy: commands === "any" ? "never" : "untrusted", sandboxPolicy };
  }
  const readOnly = { type: "readOnly", networkAccess: false };
  const workspaceWrite = {
    type: "workspaceWrite",
    // The scratch folder stands in for the shared temporary ones, which lie outside the workspace.
    writableRoots: [...addDirs, temporaryFolder(scratch)],
    excludeSlashTmp: true,
    excludeTmpdirEnvVar: true,
    networkAccess: false,
  };
  switch (edits) {
    // Not "never": codex would then refuse a patch without an event, and the receipt could not list it.
    case "none":
      return { approvalPolicy: "on-request", sandboxPolicy: readOnly };
    case "ask":
      return { approvalPolicy: "untrusted", sandboxPolicy: workspaceWrite };
    case "workspace":
      return { approvalPolicy: "on-request", sandboxPolicy: workspaceWrite };
    case "anywhere":
      return { approvalPolicy: "never", sandboxPolicy: agentSandbox ? workspaceWrite : { type: "dangerFullAccess" } };
  }
}

export function temporaryFolder(scratch: string): string {
  return `${scratch}/tmp`;
}
