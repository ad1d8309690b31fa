import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import type { Agent } from "../../config/agents.ts";
import type { Permissions } from "../../core/permissions.ts";
import { DRIVERS } from "../../drivers/index.ts";
import type { Session } from "../../store/sessions.ts";
import { create, makeFolder } from "../../system/files.ts";
import { configFile } from "../../system/home.ts";
import { nodeProgram } from "../../system/install.ts";
import { findProgram, isInside, realPaths } from "../../system/paths.ts";
import { peekAtSettings } from "../../system/settings-file.ts";
import { pnpmStoreOf } from "../caches.ts";
import type { SandboxPolicy } from "../rules.ts";
import { mixedSettings, secretPlaces, secretsOfProject } from "./secret-files.ts";
import { userProxiesOf } from "./upstream.ts";
import { withoutSecrets } from "./variables.ts";

/** A hidden variable may name a program or a certificate, which the run needs for other things. */
const NO_SECRETS = /^\/(dev|usr|s?bin|etc\/ssl\/certs)\//;

interface Run {
  agent: Agent;
  permissions: Permissions;
  model: string | null;
  session: Pick<Session, "scope" | "worktree">;
  env: Record<string, string>;
}

/** Adds to a strict sandbox what `confined` promises, and returns that with the environment that the run may have. */
export function confinementOf(policy: SandboxPolicy, run: Run): { policy: SandboxPolicy; env: Record<string, string> } {
  const { agent, permissions, model, session, env } = run;
  const home = env.HOME ?? homedir();
  const driver = DRIVERS[agent.driver];
  const provider = driver.provider?.({ home, env, model, read: peekAtSettings }) ?? { hosts: [], variables: [] };
  const kept = withoutSecrets(env, [...provider.variables, ...permissions.allowEnv]);

  const logins = Object.values(DRIVERS).flatMap(({ state, login }) => [
    ...state(home, env),
    ...(login?.stores?.(home, env) ?? []),
  ]);
  // A hidden variable may only have named the file that holds the secret.
  const named = Object.entries(env).flatMap(([name, value]) => (name in kept ? [] : value.split(delimiter)));
  const own = [...policy.writable, ...policy.replaced];
  const secret = realPaths([
    ...secretPlaces(home, env),
    ...logins,
    ...named.filter((path) => isAbsolute(path) && !NO_SECRETS.test(path) && isFile(path)),
    ...(session.worktree ? secretsOfProject(session.scope) : []),
    configFile(),
    // Where the system and the desktop keep their sockets.
    ...["/run", "/var/run", env.XDG_RUNTIME_DIR || []].flat(),
  ]).filter((path) => !own.includes(path) && path !== "/tmp" && !isInside(home, path));

  const store = session.worktree ? undefined : pnpmStoreOf(session.scope);
  const node = findProgram([nodeProgram()], env) ?? nodeProgram();
  const settings = driver.settings?.(home, env) ?? [];
  const fresh = driver.sharedScripts?.(home, env) ?? [];
  for (const folder of [...settings.filter((path) => path.endsWith("/")), ...fresh]) makeFolder(folder);
  for (const [path, content] of Object.entries(driver.blankSettings?.(home, env) ?? {}))
    if (!existsSync(path)) create(path, content);
  return {
    env: { ...kept, ...(store && { pnpm_config_store_dir: store, npm_config_store_dir: store }) },
    policy: {
      ...policy,
      readOnly: [...policy.readOnly, ...realPaths(settings)],
      hidden: [...policy.hidden, ...secret],
      needed: [...policy.needed, node],
      nests: false,
      keepsCapabilities: false,
      hasOwnCaches: true,
      confinement: {
        network: { hosts: [...provider.hosts, ...permissions.allowHosts], proxies: userProxiesOf(env) },
        node,
        mixed: realPaths([...mixedSettings(home, env), ...policy.readOnly.map((folder) => join(folder, "config"))]),
        fresh: realPaths([...fresh, ...(store ? [store] : [])]),
      },
    },
  };
}

function isFile(path: string): boolean {
  return existsSync(path) && !statSync(path).isDirectory();
}
