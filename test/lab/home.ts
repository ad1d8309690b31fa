import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const KEY = "dummy-key-for-the-scripted-model";

/** Writes a file and its folders. Anything but text or bytes is written as JSON. */
export function put(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(
    path,
    typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 2),
  );
  return path;
}

/**
 * Makes a home in which claude, opencode, pi and codex all use the model at `url`.
 * Returns their whole environment: merging in this process's could let a real key in.
 */
export function writeHome(home, url, path) {
  const models = ["scripted", "other"];
  // As for a user who has been through the first start, and has accepted the key there.
  put(join(home, ".claude.json"), {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
  });

  const opencodeModel = {
    reasoning: true,
    modalities: { input: ["text", "image"], output: ["text"] },
    limit: { context: 1_000_000, output: 8192 },
    cost: { input: 1, output: 5, cache_read: 0.1 },
  };
  put(join(home, ".config/opencode/opencode.json"), {
    model: "mock/scripted",
    enabled_providers: ["mock"],
    provider: {
      mock: {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: `${url}/opencode/v1`, apiKey: KEY },
        models: Object.fromEntries(models.map((id) => [id, opencodeModel])),
      },
    },
  });

  const piModel = {
    reasoning: true,
    input: ["text", "image"],
    contextWindow: 1_000_000,
    maxTokens: 8192,
    cost: { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 0 },
  };
  put(join(home, ".pi/agent/settings.json"), { defaultProvider: "mock", defaultModel: "scripted" });
  put(join(home, ".pi/agent/models.json"), {
    providers: {
      mock: {
        baseUrl: `${url}/pi/v1`,
        api: "openai-completions",
        apiKey: KEY,
        models: models.map((id) => ({ id, ...piModel })),
      },
    },
  });

  // No model is named: codex gives an unknown one no tool for editing.
  // Updates, analytics and plugins are off because each calls the outside network.
  put(
    join(home, ".codex/config.toml"),
    `model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
[model_providers.mock]
name = "mock"
base_url = "${url}/codex/v1"
wire_api = "responses"
env_key = "MOCK_API_KEY"
`,
  );

  mkdirSync(join(home, "tmp"), { recursive: true });
  return {
    PATH: path,
    HOME: home,
    TMPDIR: join(home, "tmp"),
    TERM: "xterm-256color",
    LANG: "C.UTF-8",
    ANTHROPIC_BASE_URL: `${url}/claude`,
    ANTHROPIC_API_KEY: KEY,
    MOCK_API_KEY: KEY,
    // The rest only keep the agents off the outside network: telemetry, updates, catalogues and language servers.
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    PI_OFFLINE: "1",
    // opencode still tries to install a package into each new home, and meets a registry that hangs up.
    npm_config_registry: `${url}/registry/`,
  };
}
