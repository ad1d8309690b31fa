import { PARENT_VARIABLE } from "../../run/nesting.ts";
import { agentEnvironment } from "../../system/host.ts";

// Named whether or not they are set now, so that setting one later needs no second set-up.
const ALWAYS = [
  `${PARENT_VARIABLE} ERRAND_HOME ERRAND_AGENT ERRAND_POSTURE DEADLINE_EPOCH AGY_EXECUTABLE`,
  "XDG_CONFIG_HOME XDG_STATE_HOME XDG_DATA_HOME XDG_CACHE_HOME CLAUDE_CONFIG_DIR CODEX_HOME PI_CODING_AGENT_DIR",
  // An agent that keeps its login in the desktop's keyring reaches it through these.
  "XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS",
  "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL CLAUDE_CODE_OAUTH_TOKEN",
  "OPENAI_API_KEY OPENAI_BASE_URL GEMINI_API_KEY GOOGLE_API_KEY OPENROUTER_API_KEY",
  "HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy ALL_PROXY all_proxy NODE_USE_ENV_PROXY",
  "NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA SSL_CERT_FILE SSL_CERT_DIR",
].flatMap((names) => names.split(" "));

const FOR_AN_AGENT = /^(AGY|ANTHROPIC|CLAUDE|CODEX|GEMINI|OPENAI|OPENCODE|PI)_|_(API_KEY|BASE_URL)$/;
// These describe the shell in which set-up happens to run.
const OF_THIS_SHELL = /^CODEX_(SANDBOX|MANAGED|CI$)/;

/** The names of the variables that errand and its agents need from a host that passes on only those named. */
export function forwardedNames(env: NodeJS.ProcessEnv): string[] {
  const present = Object.keys(agentEnvironment(env)).filter(
    (name) => FOR_AN_AGENT.test(name) && !OF_THIS_SHELL.test(name),
  );
  return [...new Set([...ALWAYS, ...present])];
}
