import { fields } from "../../core/json.ts";
import { IMAGES, jsonLines, keychains, refuseAgentSandbox, UNRESTRICTED } from "../common.ts";
import type { Driver } from "../driver.ts";
import { AcpDialogue, HELLO } from "./dialogue.ts";
import { selectorOf } from "./selectors.ts";

/** Any agent that speaks the Agent Client Protocol. Its command comes from config. */
export const acp: Driver = {
  id: "acp",
  name: "ACP agent",
  description: "An agent that speaks the Agent Client Protocol",
  binaries: [],
  install: "Install it, or correct its `command` in errand's config.",
  signIn: "Start the agent by itself once and sign in.",
  // Config names it, for each agent.
  state: () => [],
  login: { stores: (home) => [keychains(home)] },
  guarantee: ({ edits }) =>
    edits === "anywhere"
      ? UNRESTRICTED
      : { summary: "errand answers whatever the agent asks, but nothing makes an ACP agent ask.", enforced: false },
  media: IMAGES,
  launch: ({ agentSandbox }) => {
    refuseAgentSandbox("An ACP agent", agentSandbox);
    return { args: [], flags: [] };
  },
  open: (setup, wire) => new AcpDialogue(setup, wire),
  models: {
    args: [],
    input: (cwd) => [
      { jsonrpc: "2.0", id: 1, method: "initialize", params: HELLO },
      { jsonrpc: "2.0", id: 2, method: "session/new", params: { cwd, mcpServers: [] } },
    ],
    isComplete: (stdout) => jsonLines(stdout).some(({ id, method }) => id === 2 && !method),
    parse: (stdout) => jsonLines(stdout).flatMap(({ result }) => selectorOf(fields(result), "model")?.choices ?? []),
  },
};
