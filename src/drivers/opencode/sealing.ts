import { CODING_CONTEXT_TOKENS, SEALED_OUTPUT_TOKENS } from "../common.ts";
import type { Connection, Sealing } from "../driver.ts";
import { REPORTER } from "./reporter.ts";

const PERMISSION = { "*": "deny" };
const OFF = ["PROJECT_CONFIG", "MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE"];

export const sealing: Sealing = {
  apis: ["openai", "anthropic"],
  // Its tools are only denied, and it searches the folders above its own.
  readsNoFiles: false,
  launch(setup) {
    const { instructions, provider, home, nonce } = setup;
    const config = {
      plugin: [`${home}/reporter.mjs`],
      ...providerSettings(setup, 1_000_000),
      default_agent: "errand",
      agent: {
        title: { disable: true },
        errand: { mode: "primary", permission: PERMISSION, prompt: `{file:${home}/instructions.md}` },
      },
      snapshot: false,
      share: "disabled",
      compaction: { auto: false },
    };
    return {
      args: ["acp"],
      env: {
        PROVIDER_KEY: provider.key,
        OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
        OPENCODE_SERVER_PASSWORD: nonce,
        ...Object.fromEntries(OFF.map((what) => [`OPENCODE_DISABLE_${what}`, "1"])),
        // It installs a package into each new home.
        npm_config_offline: "true",
      },
      files: { ...noCatalogue(home), [`${home}/instructions.md`]: instructions, [`${home}/reporter.mjs`]: REPORTER },
      flags: [`permission=${JSON.stringify(PERMISSION)}`],
    };
  },
  connect(setup) {
    const config = { ...providerSettings(setup, CODING_CONTEXT_TOKENS), snapshot: false, share: "disabled" };
    const files = {
      ...noCatalogue(setup.home),
      [`${setup.home}/.config/opencode/opencode.json`]: JSON.stringify(config),
    };
    return { env: { PROVIDER_KEY: setup.provider.key }, files };
  },
};

/** Half of a start would go on its list of every provider's models, none of which it may use. */
function noCatalogue(home: string): Record<string, string> {
  return { [`${home}/.cache/opencode/models.json`]: "{}" };
}

function providerSettings({ provider: { api, baseUrl }, model }: Connection, context: number): object {
  return {
    model: `sealed/${model}`,
    enabled_providers: ["sealed"],
    provider: {
      sealed: {
        npm: api === "anthropic" ? "@ai-sdk/anthropic" : "@ai-sdk/openai-compatible",
        options: { baseURL: api === "anthropic" ? `${baseUrl}/v1` : baseUrl, apiKey: "{env:PROVIDER_KEY}" },
        models: { [model]: { limit: { context, output: SEALED_OUTPUT_TOKENS } } },
      },
    },
  };
}
