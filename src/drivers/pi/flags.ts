import type { Permissions } from "../../core/permissions.ts";
import { READ_TOOLS } from "./gate.ts";

export const EFFORTS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

/** The flags that give a posture. `gate` is the path of the extension that asks. */
export function flagsOf(edits: Permissions["edits"], gate: string, looks = false): string[] {
  // Always a tool list, since a resumed conversation would keep its last one.
  const writing = ["--tools", [...READ_TOOLS, "bash", "edit", "write"].map((tool) => `+${tool}`).join(",")];
  return {
    none: looks
      ? ["--tools", [...READ_TOOLS, "bash"].join(","), "--no-mcp", "--extension", gate]
      : ["--tools", READ_TOOLS.join(","), "--no-mcp"],
    ask: [...writing, "--extension", gate],
    workspace: [...writing, "--extension", gate],
    anywhere: writing,
  }[edits];
}
