import { CODING_CONTEXT_TOKENS, SEALED_OUTPUT_TOKENS } from "../common.ts";
import type { Connection, Sealing } from "../driver.ts";

const FLAGS = ["tools", "extensions", "mcp", "skills", "prompt-templates", "themes", "context-files", "approve"].map(
  (what) => `--no-${what}`,
);
const APIS = { anthropic: "anthropic-messages", openai: "openai-completions" };

export const sealing: Sealing = {
  apis: ["openai", "anthropic"],
  // It reads `@path` only from its arguments.
  readsNoFiles: true,
  launch(setup) {
    const { env, files } = connect(setup, 1_000_000, { compaction: { enabled: false } });
    return {
      args: ["--mode", "rpc", "--offline", "--no-session", ...FLAGS],
      env,
      files: { ...files, [`${setup.home}/.pi/agent/SYSTEM.md`]: setup.instructions },
      flags: FLAGS,
    };
  },
  connect: (setup) => connect(setup, CODING_CONTEXT_TOKENS, {}),
};

function connect(setup: Connection, contextWindow: number, more: object): ReturnType<Sealing["connect"]> {
  const { provider, model, home } = setup;
  const models = [{ id: model, contextWindow, maxTokens: SEALED_OUTPUT_TOKENS }];
  const sealed = { api: APIS[provider.api], baseUrl: provider.baseUrl, apiKey: "$PROVIDER_KEY", models };
  return {
    env: { PROVIDER_KEY: provider.key },
    files: {
      [`${home}/.pi/agent/models.json`]: JSON.stringify({ providers: { sealed } }),
      [`${home}/.pi/agent/settings.json`]: JSON.stringify({ defaultProvider: "sealed", defaultModel: model, ...more }),
    },
  };
}
