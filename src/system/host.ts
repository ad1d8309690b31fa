import { Failure, messageOf } from "../core/failure.ts";
import { errorCode } from "./files.ts";
import { stateFolder } from "./home.ts";
import { platform } from "./platform/index.ts";

// errand is often called from another agent's shell, and that host may have put it in a sandbox.

const REMEDY =
  "Run errand outside the host's sandbox, or call it through its MCP server (`errand mcp`), which hosts start unconfined.";

/** Refuses early where the host says that there is no network: the agent would retry for minutes. */
export function checkHostNetwork(env: Readonly<Record<string, string | undefined>>): void {
  if (env.CODEX_SANDBOX_NETWORK_DISABLED !== "1") return;
  throw new Failure("host_sandbox", "errand is inside codex's sandbox, which denies the network that an agent needs.", {
    remedy: REMEDY,
  });
}

/** Refuses where errand could not end what it starts. On macOS that takes `ps`, which no sandbox lets run. */
export function checkProcessList(): void {
  if (process.platform === "win32" || platform.identify(process.pid).started !== "") return;
  throw new Failure("host_sandbox", "errand cannot list processes here, so it could not stop an agent.", {
    remedy: REMEDY,
  });
}

/** `error`, or the Failure that it amounts to if the system denied errand its own files or sockets. */
export function explainDenial(error: unknown): unknown {
  if (error instanceof Failure || !["EPERM", "EACCES", "EROFS"].includes(errorCode(error) ?? "")) return error;
  const message = `A sandbox or a file permission denies errand what a run needs: ${messageOf(error)}`;
  return new Failure("host_sandbox", message, {
    remedy: `${REMEDY} If there is no sandbox, make ${stateFolder()} writable or set ERRAND_HOME.`,
    cause: error,
  });
}

// What a host tells its own shell about itself. An agent that inherited these would take itself for part of that host.
const HOST_MARKERS =
  /^(CLAUDECODE|CLAUDE_PID|CLAUDE_EFFORT|CLAUDE_CODE_(SESSION_ID|CHILD_SESSION|ENTRYPOINT|MESSAGING_(SOCKET|TOKEN))|AI_AGENT|AGENT|OPENCODE|OPENCODE_PID|PI_(CODING_AGENT|SESSION_ID|SESSION_FILE|MODEL)|CODEX_(THREAD_ID|PERMISSION_PROFILE))$/;
// git sets these for a hook or an alias. With them, the agent's git would work on the caller's tree and index.
const GIT_PLACES =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH|(GRAFT|SHALLOW)_FILE|(INTERNAL_SUPER_)?PREFIX|CONFIG)$/;
// These differ from one call to the next, and would needlessly restart a warm agent.
const PASSING = /^(_|PWD|OLDPWD|SHLVL|DEADLINE_EPOCH)$/;

/** The caller's environment, as an agent should get it. */
export function agentEnvironment(env: Readonly<Record<string, string | undefined>>): Record<string, string> {
  const kept = Object.entries(process.platform === "win32" ? withUsualNames(env) : env).filter(
    (entry): entry is [string, string] =>
      entry[1] !== undefined && ![HOST_MARKERS, GIT_PLACES, PASSING].some((names) => names.test(entry[0])),
  );
  return Object.fromEntries(kept.sort(([a], [b]) => (a < b ? -1 : 1)));
}

// Not every name: Git Bash, where agents run their commands, does tell cases apart.
const READ_BY_ERRAND = /^(PATH|HOME|USERPROFILE|(LOCAL)?APPDATA|(AGY|CLAUDE|CODEX|ERRAND|OPENCODE|PI|XDG)_.*)$/i;

/** Windows ignores the case of a variable's name, but a copy of the environment does not. */
export function withUsualNames<T>(env: Readonly<Record<string, T>>): Record<string, T> {
  return Object.fromEntries(
    Object.entries(env).map(([name, value]) => [READ_BY_ERRAND.test(name) ? name.toUpperCase() : name, value]),
  );
}
