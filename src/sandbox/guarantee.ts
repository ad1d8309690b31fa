import type { Permissions } from "../core/permissions.ts";
import type { Receipt } from "../core/receipt.ts";
import type { Driver } from "../drivers/driver.ts";
import type { Guarantee } from "../drivers/setup.ts";

const CONFINED = "Every command runs. The OS confines writes, hides secrets and limits the network.";

export interface HeldGuarantee extends Guarantee {
  enforcedBy: Receipt["posture"]["enforcedBy"];
}

/** What holds a run's permissions: the agent, the OS if the run is `sandboxed`, both or neither. */
export function guaranteeOf(
  driver: Pick<Driver, "guarantee">,
  permissions: Permissions,
  help: string,
  sandboxed: boolean,
): HeldGuarantee | { refused: string; remedy: string } {
  if (permissions.confined) {
    return sandboxed
      ? { summary: CONFINED, enforced: false, enforcedBy: ["os"] }
      : { refused: "It needs bubblewrap, on Linux.", remedy: "Choose another posture." };
  }
  const own = driver.guarantee(permissions, help);
  const mounted = sandboxed && permissions.edits === "none";
  if ("refused" in own && !mounted) return own;
  const held = "refused" in own ? { summary: "The agent has no rules for it.", enforced: false } : own;
  return {
    ...held,
    summary: mounted ? `The OS makes the workspace read-only. ${held.summary}` : held.summary,
    enforcedBy: [...(held.enforced ? (["agent"] as const) : []), ...(sandboxed ? (["os"] as const) : [])],
  };
}
