import { records, text, texts } from "../../core/json.ts";
import { checkEffort, enforcing, option, refuseAgentSandbox, UNRESTRICTED, within } from "../common.ts";
import type { Driver, Model } from "../driver.ts";
import type { Launch, Setup } from "../setup.ts";
import { ClaudeDialogue } from "./dialogue.ts";
import { EFFORTS, FLAGS, LOOKING, STREAM } from "./flags.ts";
import { interactive } from "./interactive.ts";
import { configFolder, greetingIn, HANDSHAKE, login } from "./login.ts";
import { provider } from "./provider.ts";
import { sealing } from "./sealing.ts";
import { transcripts } from "./transcript.ts";

const SETTINGS = "settings.json CLAUDE.md agents/ commands/ hooks/ plugins/ rules/ skills/ local output-styles";
const OWN_RULES = "Your own hooks, and MCP tools that your settings allow, still run.";

export const claude: Driver = {
  id: "claude",
  name: "Claude Code",
  description: "Anthropic's coding agent",
  binaries: ["claude"],
  install: "Install or update it with `npm install -g @anthropic-ai/claude-code`.",
  signIn: "Run `claude auth login`, or set ANTHROPIC_API_KEY.",
  projectSettings: {
    files: [".claude/settings.json", ".claude/settings.local.json", ".mcp.json"],
    fate: "claude reads that only in an autonomous run, since it can start programs.",
  },
  state: (home, env) => [`${configFolder(home, env)}/`, `${home}/.claude.json`],
  settings: (home, env) => within(configFolder(home, env), SETTINGS),
  blankSettings: (home, env) => ({ [`${configFolder(home, env)}/settings.json`]: "{}\n" }),
  sharedScripts: (home, env) => within(configFolder(home, env), "shell-snapshots session-env"),
  provider,
  login,
  isolatesCommands: true,
  asksBeforeActing: true,
  guarantee: enforcing({
    none: "Has no tool that edits; hooks and MCP servers are off.",
    ask: `Asks before each edit and command. ${OWN_RULES}`,
    workspace: `Asks errand before each edit and command. ${OWN_RULES}`,
    anywhere: `${UNRESTRICTED.summary} claude itself refuses this as root.`,
  }),
  media: /^(image\/(png|jpeg|gif|webp)|application\/pdf)$/,
  transcripts,
  launch,
  open: (setup, wire) => new ClaudeDialogue(setup, wire),
  interactive,
  sealing,
  models: { ...HANDSHAKE, parse: parseModels },
};

function launch(setup: Setup): Launch {
  const { edits, looks, confined, cwd, addDirs, model, effort, conversation, agentSandbox } = setup;
  checkEffort("claude", effort, EFFORTS);
  refuseAgentSandbox("claude", agentSandbox);
  // Without project settings, CLAUDE.md is read only from an added folder, and only when asked for.
  const keepsInstructions = edits !== "anywhere";
  const flags = edits === "none" && looks ? LOOKING : FLAGS[edits];
  return {
    args: [
      ...STREAM,
      "--include-partial-messages",
      ...["--permission-prompt-tool", "stdio"],
      ...flags,
      ...(keepsInstructions ? [cwd, ...addDirs] : addDirs).flatMap((dir) => ["--add-dir", dir]),
      ...option("--model", model),
      ...option("--effort", effort),
      ...option("--resume", conversation),
    ],
    env: {
      // A background task reports after the turn's end, when nobody is listening.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
      // A look is judged by the folder that it starts in, so a `cd` must not outlast its command.
      ...(looks && { CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1" }),
      ...(confined && { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" }),
      ...(keepsInstructions && { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: "1" }),
    },
    flags,
  };
}

function parseModels(stdout: string): Model[] {
  return records(greetingIn(stdout).models).flatMap((model) => {
    const id = text(model.value);
    return id ? [{ id, name: text(model.displayName) ?? id, efforts: texts(model.supportedEffortLevels) }] : [];
  });
}
