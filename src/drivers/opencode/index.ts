import { fields, text } from "../../core/json.ts";
import { AcpDialogue, type Quirks } from "../acp/dialogue.ts";
import { enforcing, IMAGES, refuseAgentSandbox, within } from "../common.ts";
import type { Dialogue, Wire } from "../dialogue.ts";
import type { Driver } from "../driver.ts";
import type { Launch, Setup } from "../setup.ts";
import { interactive } from "./interactive.ts";
import { rulesOf } from "./permissions.ts";
import { foldersOf, provider } from "./provider.ts";
import { BRIEF_INSTALL, queryVariables } from "./registry.ts";
import { REPORT, REPORTER, readReport } from "./reporter.ts";
import { sealing } from "./sealing.ts";
import { transcripts } from "./transcript.ts";

const OWN_CODE = "Your MCP servers still start, and so do plugins, a repository's too.";

const DOWNLOADS = ["MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD"];

const QUIRKS: Quirks = {
  mode: "errand",
  ownUsage: true,
  denial: /unavailable tool|rule which prevents you/,
  // Only a call's first title is its tool's name; later ones describe the work.
  toolName: (call) => (call.sessionUpdate === "tool_call" ? text(call.title) : undefined),
  // It writes the file itself as well, and prints a stack trace if this is refused.
  acknowledged: ["fs/write_text_file"],
};

export const opencode: Driver = {
  id: "opencode",
  name: "OpenCode",
  description: "An open-source coding agent for any provider",
  binaries: ["opencode"],
  install: "Install or update it with `npm install -g opencode-ai`.",
  signIn: "Run `opencode auth login`, or check the API key of its provider.",
  projectSettings: {
    files: ["opencode.json", "opencode.jsonc", ".opencode"],
    fate: "opencode takes settings from that only in an autonomous run, but loads any plugin there under every posture.",
  },
  state: (home, env) => Object.values(foldersOf(home, env)).map((folder) => `${folder}/`),
  // Its cache holds the programs and packages that it has downloaded.
  settings: (home, env) => [
    `${foldersOf(home, env).config}/`,
    ...within(foldersOf(home, env).cache, "bin/ packages/ models.json"),
  ],
  // It would stop if it could not write this.
  blankSettings: (home, env) => ({
    [`${foldersOf(home, env).config}/.gitignore`]:
      "node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n",
  }),
  provider,
  // It has models that need no login, so it is never signed out.
  login: { file: (home, env) => `${foldersOf(home, env).data}/auth.json` },
  isolatesCommands: true,
  asksBeforeActing: true,
  guarantee: enforcing({
    none: `Has no tool that edits. ${OWN_CODE}`,
    ask: `Asks before every tool but reading; subagents are off. ${OWN_CODE}`,
    workspace: `Asks errand before every tool but reading; subagents are off. ${OWN_CODE}`,
  }),
  media: IMAGES,
  transcripts,
  launch,
  open,
  interactive,
  sealing,
  queryVariables,
  models: {
    args: ["models"],
    parse: (stdout) => (stdout.match(/^[^\s/]+\/\S+/gm) ?? []).map((id) => ({ id, name: id })),
  },
};

function launch(setup: Setup): Launch {
  const { edits, cwd, scratch, nonce } = setup;
  refuseAgentSandbox("opencode", setup.agentSandbox);
  const reporter = `${scratch}/reporter.mjs`;
  const permission = rulesOf(setup);
  const restricted = edits !== "anywhere";
  const config = {
    plugin: [reporter],
    default_agent: QUIRKS.mode,
    // The title costs a model call that nobody sees.
    agent: { title: { disable: true }, errand: { mode: "primary", permission } },
    // Otherwise a refusal ends the turn.
    experimental: { continue_loop_on_deny: true },
    ...(restricted && { instructions: [`${cwd}/AGENTS.md`] }),
  };
  return {
    args: ["acp"],
    env: {
      ...BRIEF_INSTALL,
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
      // `acp` also serves HTTP on loopback, by default to anyone.
      OPENCODE_SERVER_PASSWORD: nonce,
      // A repository's config can start MCP servers and formatters, and outrank these permissions.
      ...(restricted && { OPENCODE_DISABLE_PROJECT_CONFIG: "1" }),
      // Each refusal of these would be listed.
      ...(setup.confined && Object.fromEntries(DOWNLOADS.map((what) => [`OPENCODE_DISABLE_${what}`, "1"]))),
    },
    files: { [reporter]: REPORTER },
    flags: [`permission=${JSON.stringify(permission)}`],
  };
}

function open(setup: Setup, wire: Wire): Dialogue {
  let conversation: string | undefined;
  const emit: Wire["emit"] = (signal) => {
    if (signal.type === "agent") conversation = signal.conversation ?? conversation;
    wire.emit(signal);
  };
  const acp = new AcpDialogue(setup, { write: wire.write, emit }, QUIRKS);
  return {
    send: (turn) => acp.send(turn),
    interrupt: () => acp.interrupt(),
    receive: (record) => {
      if (record.method === REPORT) readReport(fields(record.params), setup.cwd, conversation).forEach(emit);
      else acp.receive(record);
    },
  };
}
