import { checkEffort, enforcing, option, refuseAgentSandbox } from "../common.ts";
import { type ChatLaunch, type ChatSetup, type Interactive, idTrace } from "../interactive.ts";
import { EFFORTS, flagsOf } from "./flags.ts";
import { READ_TOOLS } from "./gate.ts";

export const interactive: Interactive = {
  guarantee: enforcing({
    none: "Has only its read and search tools; MCP servers are off.",
    ask: "An extension from errand asks before every tool but reading.",
    workspace: "An extension from errand asks before commands, and edits outside the workspace.",
  }),
  launch,
  prompt: (text) => ["--", text],
};

function launch({ edits, cwd, addDirs, scratch, model, effort, conversation, agentSandbox }: ChatSetup): ChatLaunch {
  checkEffort("pi", effort, EFFORTS);
  refuseAgentSandbox("pi", agentSandbox);
  const [gate, tracer] = [`${scratch}/gate.mjs`, `${scratch}/tracer.mjs`];
  const flags = flagsOf(edits, gate);
  const trace = idTrace(scratch);
  return {
    args: [
      ...flags,
      ...["--extension", tracer],
      ...option("--model", model),
      ...option("--thinking", effort),
      ...option("--session", conversation),
    ],
    files: {
      [tracer]: tracerOf(trace.file),
      ...(flags.includes(gate) && { [gate]: gateOf(edits === "workspace" ? [cwd, ...addDirs] : []) }),
    },
    flags,
    trace,
  };
}

/** Not `--session-id`: /new moves to another conversation, and pi saves none before the model has answered. */
function tracerOf(file: string): string {
  return `import { appendFileSync } from "node:fs";
export default (pi) =>
  pi.on("message_end", ({ message }, { sessionManager }) => {
    if (message.role === "assistant") appendFileSync(${JSON.stringify(file)}, sessionManager.getSessionId() + "\\n");
  });
`;
}

/** An extension that asks the person before each tool, except to read, or to edit an ordinary file in `folders`. */
function gateOf(folders: string[]): string {
  return String.raw`import { lstatSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
const real = (path) =>
  lstatSync(path, { throwIfNoEntry: false }) ? realpathSync(path) : join(real(dirname(path)), basename(path));
function isFree(path, cwd) {
  // pi expands these itself, and "link/.." is one folder to it and another to the system.
  if (typeof path !== "string" || /^(~|@|file:|\s)|[^\S ]|(^|[/\\])\.\.([/\\]|$)/i.test(path)) return false;
  try {
    const routes = ${JSON.stringify(folders)}.map((folder) => relative(folder, real(resolve(cwd, path))));
    return routes.some((route) => !isAbsolute(route) && !/(^|[/\\])\.(\.|git)([/\\]|$)/i.test(route));
  } catch {
    return false;
  }
}
const spelledOut = (text) => text.replace(/[^\P{C}\n]/gu, (character) => "\\u{" + character.codePointAt(0).toString(16) + "}");
export default (pi) =>
  pi.on("tool_call", async ({ toolName, input }, { cwd, ui }) => {
    if (${JSON.stringify(READ_TOOLS)}.includes(toolName)) return;
    if (["edit", "write"].includes(toolName) && isFree(input.path, cwd)) return;
    const detail = toolName === "bash" ? String(input.command) : JSON.stringify(input, null, 2);
    if (!(await ui.confirm("Allow " + toolName + "?", spelledOut(detail)))) return { block: true, reason: "The user refused this." };
  });
`;
}
