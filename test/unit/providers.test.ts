import { expect, test } from "vitest";
import { DRIVERS } from "../../src/drivers/index.ts";

const OPENAI = ["api.openai.com", "chatgpt.com", "auth.openai.com"];

test.for([
  [
    "claude",
    { env: { ANTHROPIC_API_KEY: "k", ANTHROPIC_BASE_URL: "http://localhost/v1" } },
    ["localhost:80"],
    "ANTHROPIC_*",
  ],
  [
    "claude",
    { files: { "/h/.claude/settings.json": { env: { CLAUDE_CODE_USE_BEDROCK: "1", AWS_REGION: "eu-west-1" } } } },
    ["bedrock.eu-west-1.amazonaws.com", "bedrock-runtime.eu-west-1.amazonaws.com"],
    "AWS_*",
  ],
  ["codex", {}, OPENAI, "OPENAI_API_KEY"],
  [
    "codex",
    {
      files: {
        "/h/.codex/config.toml": {
          model_provider: "own",
          model_providers: {
            own: { base_url: "https://own.test/v1", env_key: "OWN" },
            idle: { base_url: "https://idle.test" },
          },
        },
      },
    },
    ["own.test"],
    "OWN",
  ],
  ["pi", { model: "groq/fast", env: { OPENAI_API_KEY: "k" } }, ["api.groq.com"], "GROQ_API_KEY"],
  ["pi", { env: { OPENAI_API_KEY: "k" } }, OPENAI, "OPENAI_API_KEY"],
  [
    "opencode",
    {
      env: { WHERE: "https://own.test:8443" },
      files: {
        "/h/.config/opencode/opencode.jsonc": {
          model: "openai/big",
          provider: { openai: { options: { baseURL: "{env:WHERE}/v1", apiKey: "{env:OWN}" } } },
        },
      },
    },
    ["own.test:8443"],
    "OWN",
  ],
])(
  "%s with %j needs only the hosts %j, and keeps %s",
  ([agent, { env = {}, model = null, files = {} }, hosts, variable]) => {
    const provider = DRIVERS[agent].provider({ home: "/h", env, model, read: (path) => files[path] ?? {} });

    expect(provider).toEqual({ hosts, variables: expect.arrayContaining([variable]) });
  },
);
