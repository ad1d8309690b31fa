export const READ_TOOLS = ["read", "grep", "find", "ls"];

/** The title that tells the gate's questions from those of the user's own extensions. */
export const GATE_TITLE = "errand:gate";

/** A pi extension that asks before each tool. pi has no approvals of its own. */
export const GATE = `export default (pi) =>
  pi.on("tool_call", async ({ toolName, toolCallId, input }, context) => {
    if (${JSON.stringify(READ_TOOLS)}.includes(toolName)) return;
    const reply = await context.ui.input("${GATE_TITLE}", JSON.stringify({ toolName, toolCallId, input }));
    if (reply !== "allow") return { block: true, reason: reply || "Refused." };
  });
`;
