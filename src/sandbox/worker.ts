import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import type { Env } from "../drivers/setup.ts";
import { makeFolder, replace } from "../system/files.ts";
import { bundleFolder, nodeProgram, packageFolder } from "../system/install.ts";
import { findProgram } from "../system/paths.ts";
import { privateNetwork } from "./confined/network.ts";
import { userProxiesOf } from "./confined/upstream.ts";
import { programFiles } from "./program-files.ts";
import type { Wrapper } from "./sandbox.ts";
import { enclose, SEALED_HOME } from "./sealed.ts";

// A coding run is a stranger's repository, so all of errand runs in a sandbox that starts empty, git and the proof
// included. In there it confines the agent as usual, which keeps that from the proof.

const BIN = "/opt/errand/bin";
const ERRAND = "/opt/errand";
/** What a build needs besides the programs and libraries that a sealed run sees. */
const BUILD_FILES = ["/usr/share", "/usr/include", "/usr/libexec", "/usr/sbin", "/sbin", "/etc/alternatives"];
/** These are often installed outside /usr/bin. */
const PROGRAMS = ["bwrap", "git", "rg", "npm", "npx", "corepack", "pnpm", "yarn"];

/** The command that starts one of errand's bundles in there. */
export const errandInside = (bundle: string): string[] => [
  ...[`${BIN}/node`, `${ERRAND}/lib/keeper.cjs`, `${ERRAND}/bundles`],
  bundle,
];

export interface WorkerSandbox {
  /** bubblewrap. */
  program: string;
  /** It gets the home, and a few files of /etc. */
  folder: string;
  /** The agent's program, by the name that it has on PATH. */
  agent?: string | undefined;
  /** More folders to show. Each one's `bin` goes on PATH. */
  toolchains: readonly string[];
  hosts: string[];
  /** The worker's own, for its PATH and its proxies. Only the variables in `allowEnv` are passed on. */
  env: Env;
  allowEnv: readonly string[];
}

export function workerSandbox({ program, folder, agent, toolchains, hosts, env, allowEnv }: WorkerSandbox): Wrapper {
  const found = [...PROGRAMS.map((name) => findProgram([name], env)), agent].flatMap((path) => path ?? []);
  const programs = new Map(found.map((path) => [basename(path), realpathSync.native(path)]));
  const node = realpathSync.native(nodeProgram());
  programs.set("node", node);
  // node-gyp would otherwise download the headers.
  const headers = [join(dirname(node), "..", "include", "node")].filter((path) => existsSync(path));
  const shown = new Set([...[...programs.values()].flatMap(programFiles), ...headers, ...toolchains]);
  makeFolder(join(folder, "home"));
  const more = [
    ...["--unshare-net", "--unshare-cgroup-try"],
    ...BUILD_FILES.flatMap((path) => ["--ro-bind-try", path, path]),
    ...Object.entries(systemFiles()).flatMap(([name, content]) => {
      replace(join(folder, "etc", name), content);
      return ["--ro-bind", join(folder, "etc", name), `/etc/${name}`];
    }),
    ...["lib", "package.json"].flatMap((name) => ["--ro-bind", join(packageFolder(), name), `${ERRAND}/${name}`]),
    ...["--ro-bind", bundleFolder(), `${ERRAND}/bundles`],
    ...[...programs].flatMap(([name, target]) => ["--symlink", target, `${BIN}/${name}`]),
  ];
  const network = privateNetwork({ hosts, proxies: userProxiesOf(env) }, `${BIN}/node`);
  return {
    argv: [...enclose({ program, shown: [...shown] }, join(folder, "home"), more), ...network.argv],
    env: {
      ...Object.fromEntries(allowEnv.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]]))),
      PATH: [...toolchains.map((path) => join(path, "bin")), BIN, "/usr/bin", "/bin"].join(delimiter),
      HOME: SEALED_HOME,
      LANG: "C.UTF-8",
      ...network.env,
    },
    wraps: true,
    connect: network.serve,
  };
}

/** The worker's own would name its users and the machines beside it. */
function systemFiles(): Record<string, string> {
  const [user, group] = [process.getuid?.(), process.getgid?.()];
  return {
    passwd: `agent:x:${user}:${group}::${SEALED_HOME}:/bin/bash\n`,
    group: `agent:x:${group}:\n`,
    hosts: "127.0.0.1 localhost sealed\n::1 localhost\n",
    "resolv.conf": "",
  };
}
