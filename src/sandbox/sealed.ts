import { existsSync } from "node:fs";
import { ISOLATION } from "./bubblewrap.ts";
import { type Found, findSandbox } from "./find.ts";

/** A sandbox that starts empty, where a `SandboxPolicy` starts from the whole machine. */
export interface SealedSandbox {
  /** bubblewrap. */
  program: string;
  /** The files and folders that it shows, read-only, besides the system's. */
  shown: string[];
}

/** The one writable folder, as it is seen from inside. Agents tell their model this path. */
export const SEALED_HOME = "/home/agent";

// Not all of /usr: applications and their data live in /usr/src and /usr/local.
const SYSTEM = [
  ...["/usr/bin", "/usr/lib", "/usr/lib64", "/bin", "/lib", "/lib64", "/etc/ld.so.cache"],
  ...["/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/usr/share/ca-certificates"],
  ...["/etc/ca-certificates/extracted", "/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf"],
];
const GLOBAL_PACKAGES = ["/usr/lib/node_modules", "/lib/node_modules"];

const proven = new Map<string | undefined, { program: string }>();

/** Only success is remembered: a bubblewrap that stops working starts no agent. */
export async function findSealedSandbox(env: NodeJS.ProcessEnv): Promise<Found> {
  if (process.platform !== "linux")
    return { missing: "errand has such a sandbox only for Linux.", remedy: "Run errand on Linux." };
  const found = proven.get(env.PATH) ?? (await findSandbox(env));
  if ("program" in found) proven.set(env.PATH, found);
  return found;
}

/** What goes before a program's argv to start it in a sealed sandbox, with the folder `home` as its SEALED_HOME. */
export function enclose({ program, shown }: SealedSandbox, home: string, more: string[] = []): string[] {
  return [
    program,
    ...ISOLATION,
    ...["--unshare-ipc", "--unshare-uts", "--hostname", "sealed", "--cap-drop", "ALL", "--tmpfs", "/tmp"],
    ...SYSTEM.flatMap((path) => ["--ro-bind-try", path, path]),
    ...GLOBAL_PACKAGES.filter((path) => existsSync(path)).flatMap((path) => ["--tmpfs", path]),
    ...["--bind", home, SEALED_HOME, "--chdir", SEALED_HOME],
    ...shown.flatMap((path) => ["--ro-bind", path, path]),
    ...more,
    "--",
  ];
}
