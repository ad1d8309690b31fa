import { checkEffort, enforcing, IMAGES, option, refuseAgentSandbox, within } from "../common.ts";
import type { Driver, Model } from "../driver.ts";
import type { Launch, Setup } from "../setup.ts";
import { PiDialogue } from "./dialogue.ts";
import { EFFORTS, flagsOf } from "./flags.ts";
import { GATE } from "./gate.ts";
import { interactive } from "./interactive.ts";
import { agentFolder, provider } from "./provider.ts";
import { sealing } from "./sealing.ts";
import { transcripts } from "./transcript.ts";

const SETTINGS = "settings.json models.json mcp.json extensions/ skills/ bin/ npm git AGENTS.md SYSTEM.md";
const OWN_CODE = "Your own pi extensions still load.";

export const pi: Driver = {
  id: "pi",
  name: "pi",
  description: "A minimal coding agent for any provider",
  binaries: ["pi", "pi-agent"],
  install: "Install or update it with `npm install -g @earendil-works/pi-coding-agent`, on Node 22.19 or later.",
  signIn: "Run `pi` and use /login, or set the API key of its provider.",
  // The first with --no-mcp. Much older ones never say that a turn has settled.
  oldest: "1.0.4",
  state: (home, env) => [`${env.PI_CODING_AGENT_DIR || `${home}/.pi`}/`],
  settings: (home, env) => within(agentFolder(home, env), SETTINGS),
  blankSettings: (home, env) => ({
    [`${agentFolder(home, env)}/settings.json`]: "{}\n",
    [`${agentFolder(home, env)}/models.json`]: '{ "providers": {} }\n',
    [`${agentFolder(home, env)}/mcp.json`]: '{ "mcpServers": {} }\n',
  }),
  provider,
  login: {
    file: (home, env) => `${agentFolder(home, env)}/auth.json`,
    lock: (_, target) => `${target}.lock`,
    status: "models",
  },
  isolatesCommands: true,
  asksBeforeActing: true,
  guarantee: enforcing({
    none: `Has no tool that edits; MCP servers are off. ${OWN_CODE}`,
    ask: `An extension from errand asks before every tool but reading. ${OWN_CODE}`,
    workspace: `An extension asks errand before every tool but reading. ${OWN_CODE}`,
  }),
  media: IMAGES,
  transcripts,
  launch,
  open: (setup, wire) => new PiDialogue(setup, wire),
  interactive,
  sealing,
  models: { args: ["--list-models"], parse: parseModels },
};

function launch({ edits, looks, confined, scratch, model, effort, conversation, agentSandbox }: Setup): Launch {
  checkEffort("pi", effort, EFFORTS);
  refuseAgentSandbox("pi", agentSandbox);
  const gate = `${scratch}/gate.mjs`;
  const flags = flagsOf(edits, gate, looks);
  return {
    args: [
      "--mode",
      "rpc",
      ...flags,
      ...option("--model", model),
      ...option("--thinking", effort),
      ...option("--session", conversation),
    ],
    // It would look for updates and tools, and each refusal would be listed.
    env: confined ? { PI_OFFLINE: "1" } : {},
    files: flags.includes(gate) ? { [gate]: GATE } : {},
    flags,
  };
}

function parseModels(stdout: string): Model[] {
  const [header = [], ...rows] = stdout.split("\n").map((line) => line.trim().split(/\s+/));
  if (header[0] !== "provider") return [];
  return rows.flatMap(([provider, name]) => (name ? [{ id: `${provider}/${name}`, name }] : []));
}
