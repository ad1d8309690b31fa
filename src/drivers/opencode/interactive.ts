import { enforcing, option, refuseAgentSandbox } from "../common.ts";
import { type ChatLaunch, type ChatSetup, type Interactive, idTrace } from "../interactive.ts";
import { rulesOf } from "./permissions.ts";
import { BRIEF_INSTALL, END_BRIEF_INSTALL } from "./registry.ts";

// A write to git's hooks or config is a command in waiting.
const EDITS = { "*": "allow", ".git": "ask", ".git/*": "ask", "*/.git": "ask", "*/.git/*": "ask" };

export const interactive: Interactive = {
  guarantee: enforcing({
    none: "Has only its read and search tools.",
    ask: "Asks before every tool but reading; subagents are off.",
    workspace: "Edits the workspace freely, and asks before other tools; subagents are off.",
  }),
  launch,
  prompt: (text) => [`--prompt=${text}`],
  dropsPromptOnResume: true,
};

function launch(setup: ChatSetup): ChatLaunch {
  const { edits, cwd, scratch, model, effort, conversation } = setup;
  refuseAgentSandbox("opencode", setup.agentSandbox);
  const tracer = `${scratch}/tracer.mjs`;
  const trace = idTrace(scratch);
  const restricted = edits !== "anywhere";
  const permission = { ...rulesOf(setup), ...(edits === "workspace" && { edit: EDITS }), question: "allow" };
  const config = {
    plugin: [tracer],
    default_agent: "errand",
    agent: {
      errand: { mode: "primary", permission },
      // Tab would switch to these, which have permissions of their own.
      ...(restricted && { build: { disable: true }, plan: { disable: true } }),
    },
    ...(restricted && { instructions: [`${cwd}/AGENTS.md`] }),
  };
  return {
    args: [...["--agent", "errand"], ...option("--model", model), ...option("--session", conversation)],
    env: {
      ...BRIEF_INSTALL,
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      // A repository's config can start MCP servers and formatters, and outrank these permissions.
      ...(restricted && { OPENCODE_DISABLE_PROJECT_CONFIG: "1" }),
    },
    files: { [tracer]: tracerOf(trace.file) },
    flags: [`permission=${JSON.stringify(permission)}`],
    trace,
    warnings: effort === null ? [] : ["opencode's interface takes no effort, so choose it there."],
  };
}

/** A plugin that notes each conversation in which a message is sent, unless it is a subagent's. */
function tracerOf(file: string): string {
  return `import { appendFileSync } from "node:fs";
${END_BRIEF_INSTALL}export const Tracer = async ({ client }) => ({
  "chat.message": async ({ sessionID }) => {
    const { data } = await client.session.get({ path: { id: sessionID } });
    if (!data?.parentID) appendFileSync(${JSON.stringify(file)}, sessionID + "\\n");
  },
});
`;
}
