import { fields, parseJson, records, text } from "../../core/json.ts";
import { checkEffort, enforcing, IMAGES, within } from "../common.ts";
import type { Driver, Model } from "../driver.ts";
import type { Launch, Setup } from "../setup.ts";
import { CodexDialogue } from "./dialogue.ts";
import { interactive } from "./interactive.ts";
import { homeFolder, login } from "./login.ts";
import { EFFORTS, policyOf, temporaryFolder } from "./policy.ts";
import { provider } from "./provider.ts";
import { sealing } from "./sealing.ts";
import { transcripts } from "./transcript.ts";

const OWN_RULES = "Commands that your own codex rules allow, and your MCP servers, run outside it.";

const SUMMARIES = {
  none: `Edits are refused. codex reads by commands, so they run, in its read-only sandbox. ${OWN_RULES}`,
  ask: "Asks before each edit and command, except those your own codex rules allow.",
  workspace: `Edits and commands run in its sandbox: writes to the workspace only, and no network. ${OWN_RULES}`,
};

export const codex: Driver = {
  id: "codex",
  name: "Codex",
  description: "OpenAI's coding agent",
  binaries: ["codex"],
  install: "Install or update it with `npm install -g @openai/codex`.",
  signIn: "Run `codex login`, or check the API key of its provider.",
  state: (home, env) => [`${homeFolder(home, env)}/`],
  settings: (home, env) =>
    within(homeFolder(home, env), "config.toml hooks.json AGENTS.md .env rules/ prompts packages"),
  blankSettings: (home, env) => ({
    [`${homeFolder(home, env)}/config.toml`]: "",
    [`${homeFolder(home, env)}/.env`]: "",
    [`${homeFolder(home, env)}/hooks.json`]: '{ "hooks": {} }\n',
  }),
  sharedScripts: (home, env) => within(homeFolder(home, env), "shell_snapshots tmp"),
  provider,
  login,
  hasSandbox: true,
  needsClosedSchema: true,
  isolatesCommands: true,
  guarantee: enforcing(SUMMARIES, ["none", "workspace"]),
  media: IMAGES,
  transcripts,
  launch,
  open: (setup, wire) => new CodexDialogue(setup, wire),
  interactive,
  sealing,
  models: { args: ["debug", "models"], parse: parseModels },
};

function launch(setup: Setup): Launch {
  checkEffort("codex", setup.effort, EFFORTS);
  const { approvalPolicy, sandboxPolicy } = policyOf(setup);
  return {
    // Each refusal of its calls home would be listed.
    args: ["app-server", ...(setup.confined ? ["-c", "analytics.enabled=false", "-c", "features.plugins=false"] : [])],
    // Its sandbox can grant only a folder that exists.
    files: { [`${temporaryFolder(setup.scratch)}/.keep`]: "" },
    flags: [`approvalPolicy=${approvalPolicy}`, `sandbox=${sandboxPolicy.type}`],
  };
}

function parseModels(stdout: string): Model[] {
  return records(fields(parseJson(stdout)).models).flatMap((model) => {
    const id = text(model.slug);
    const efforts = records(model.supported_reasoning_levels).flatMap((level) => text(level.effort) ?? []);
    return id && model.visibility !== "hide" ? [{ id, name: text(model.display_name) ?? id, efforts }] : [];
  });
}
