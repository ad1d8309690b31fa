import type { Connection, Sealing } from "../driver.ts";
import { STREAM } from "./flags.ts";

const FLAGS = ["--bare", "--tools", "", "--strict-mcp-config", "--disable-slash-commands", "--setting-sources", ""];

export const sealing: Sealing = {
  apis: ["anthropic"],
  // The switches that stop it from inlining `@path` are not in its help, so any release could drop them.
  readsNoFiles: false,
  launch: ({ instructions, provider, model, home }) => ({
    args: [
      ...STREAM,
      "--include-partial-messages",
      "--no-session-persistence",
      ...FLAGS,
      ...["--system-prompt-file", `${home}/instructions.md`],
      ...["--model", model],
    ],
    env: {
      ...variablesFor(provider),
      CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
      CLAUDE_CODE_DISABLE_FILE_MENTIONS: "1",
      CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO: "1",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      CLAUDE_CODE_ATTRIBUTION_HEADER: "0",
    },
    files: { [`${home}/instructions.md`]: instructions },
    flags: FLAGS,
  }),
  connect: ({ provider, model }) => ({ env: { ...variablesFor(provider), ANTHROPIC_MODEL: model }, files: {} }),
};

function variablesFor({ baseUrl, key }: Connection["provider"]): Record<string, string> {
  return { ANTHROPIC_BASE_URL: baseUrl, ANTHROPIC_API_KEY: key };
}
