import { type Fields, fields } from "../../core/json.ts";
import { jsonLines, keychains } from "../common.ts";
import type { Login, Query } from "../driver.ts";
import type { Env } from "../setup.ts";
import { FLAGS, STREAM } from "./flags.ts";

/** claude's reply to this has its models and its account. */
export const HANDSHAKE: Query = {
  args: [...STREAM, ...FLAGS.none],
  input: () => [{ type: "control_request", request_id: "models", request: { subtype: "initialize" } }],
  isComplete: (stdout) => jsonLines(stdout).some(({ type }) => type === "control_response"),
};

export const login: Login = {
  file: (home, env) => `${loginFolder(home, env)}/.credentials.json`,
  replacesLink: true,
  stores: (home, env) => [
    keychains(home),
    loginFolder(home, env),
    `${env.ANTHROPIC_CONFIG_DIR || `${env.XDG_CONFIG_HOME || `${home}/.config`}/anthropic`}/credentials`,
  ],
  lock: (file) => file.replace(/\.credentials\.json$/, ".oauth_refresh.lock"),
  // Not `claude auth status`, which can start a renewal and exit before it is saved.
  status: {
    ...HANDSHAKE,
    isSignedIn(stdout) {
      const { account } = greetingIn(stdout);
      const { tokenSource, apiKeySource } = fields(account);
      return account ? tokenSource !== "none" || (apiKeySource ?? "none") !== "none" : undefined;
    },
  },
};

export function greetingIn(stdout: string): Fields {
  return fields(fields(jsonLines(stdout).find(({ type }) => type === "control_response")?.response).response);
}

export function configFolder(home: string, env: Env): string {
  return env.CLAUDE_CONFIG_DIR || `${home}/.claude`;
}

function loginFolder(home: string, env: Env): string {
  return env.CLAUDE_SECURESTORAGE_CONFIG_DIR || configFolder(home, env);
}
