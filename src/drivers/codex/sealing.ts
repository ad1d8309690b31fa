import type { Connection, Sealing } from "../driver.ts";

const PROXY_FEATURES_OFF = ["enable_request_compression", "unbounded_connection_retries", "api_key_model_discovery"];
const FEATURES_OFF = [
  ...["shell_tool", "unified_exec", "shell_snapshot", "view_image", "image_generation", "sleep_tool", "tool_suggest"],
  ...["apps", "plugins", "hooks", "goals", "multi_agent", "browser_use", "computer_use", "workspace_dependencies"],
  ...PROXY_FEATURES_OFF,
];

export const sealing: Sealing = {
  apis: ["openai"],
  // It has no switch for all tools, and its catalogue gives some models more of them.
  readsNoFiles: false,
  launch(setup) {
    const instructions = `${setup.home}/instructions.md`;
    const { env, files } = connect(setup, FEATURES_OFF, {
      model_instructions_file: instructions,
      project_doc_max_bytes: 0,
      include_environment_context: false,
      include_permissions_instructions: false,
      "skills.bundled.enabled": false,
      "skills.include_instructions": false,
      "tools.experimental_request_user_input.enabled": false,
    });
    return {
      args: ["app-server"],
      env,
      files: { ...files, [instructions]: setup.instructions },
      flags: FEATURES_OFF.map((feature) => `features.${feature}=false`),
    };
  },
  connect: (setup) => connect(setup, PROXY_FEATURES_OFF, {}),
};

function connect({ provider, model, home }: Connection, off: string[], more: object): ReturnType<Sealing["connect"]> {
  const settings = {
    model,
    model_provider: "sealed",
    "model_providers.sealed.name": "sealed",
    "model_providers.sealed.base_url": provider.baseUrl,
    "model_providers.sealed.wire_api": "responses",
    "model_providers.sealed.env_key": "PROVIDER_KEY",
    web_search: "disabled",
    check_for_update_on_startup: false,
    "analytics.enabled": false,
    ...more,
    ...Object.fromEntries(off.map((feature) => [`features.${feature}`, false])),
  };
  const config = Object.entries(settings).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  return { env: { PROVIDER_KEY: provider.key }, files: { [`${home}/.codex/config.toml`]: config.join("") } };
}
