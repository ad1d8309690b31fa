import { type Fields, fields } from "../../core/json.ts";
import { jsonLines, keychains } from "../common.ts";
import type { Login } from "../driver.ts";
import type { Env } from "../setup.ts";
import { HELLO } from "./dialogue.ts";

export const login: Login = {
  file: (home, env) => `${homeFolder(home, env)}/auth.json`,
  stores: (home) => [keychains(home)],
  savesOnClose: true,
  // Not `codex login status`, which says "Not logged in" even if the provider needs no login.
  status: {
    args: ["app-server"],
    input: () => [
      { id: 1, method: "initialize", params: HELLO },
      { method: "initialized" },
      { id: 2, method: "account/read", params: {} },
    ],
    isComplete: (stdout) => replyIn(stdout) !== undefined,
    isSignedIn(stdout) {
      const { account, requiresOpenaiAuth } = fields(replyIn(stdout)?.result);
      // It does not look at another provider's key.
      return account ? true : requiresOpenaiAuth === true ? false : undefined;
    },
  },
};

export function homeFolder(home: string, env: Env): string {
  return env.CODEX_HOME || `${home}/.codex`;
}

function replyIn(stdout: string): Fields | undefined {
  return jsonLines(stdout).find(({ id, method }) => id === 2 && !method);
}
