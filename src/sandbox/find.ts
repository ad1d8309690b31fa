import { oneLine } from "../core/printable.ts";
import { type Captured, capture } from "../system/child.ts";
import { findProgram } from "../system/paths.ts";
import { peekAt } from "../system/user-text.ts";
import { ISOLATION } from "./bubblewrap.ts";

/** The program that confines runs here, or why there is none. */
export type Found = { program: string } | { missing: string; remedy: string };

const WHOLE_MACHINE = ["--ro-bind", "/", "/", ...ISOLATION];
/** The arguments of a trial of all that `confined` asks of bubblewrap. */
export const CONFINED_MACHINE = [...WHOLE_MACHINE, "--unshare-net"];
const APPARMOR =
  "Ubuntu's AppArmor stops bubblewrap. Allow it with `sudo apt install apparmor-profiles && sudo apparmor_parser -r /usr/share/apparmor/extra-profiles/bwrap-userns-restrict`, and copy that profile to /etc/apparmor.d to keep it.";

/** It is tried each time: a container or an outer sandbox may forbid it. With `confined`, it must do for that posture. */
export async function findSandbox(env: NodeJS.ProcessEnv, confined = false): Promise<Found> {
  const elsewhere = "Run errand on Linux, in a virtual machine or under WSL if need be.";
  if (process.platform === "win32") return { missing: "errand has no sandbox for Windows.", remedy: elsewhere };
  const isMac = process.platform === "darwin";
  if (isMac && confined)
    return { missing: "macOS cannot give it a loopback of its own, or part of a keychain.", remedy: elsewhere };
  const [name, trial] = isMac
    ? ["sandbox-exec", ["-p", "(version 1)(allow default)"]]
    : ["bwrap", confined ? CONFINED_MACHINE : WHOLE_MACHINE];
  const program = findProgram([name], env);
  if (!program) {
    const missing = `${isMac ? name : "bubblewrap (bwrap)"} is not installed.`;
    return { missing, remedy: isMac ? "Put /usr/bin on PATH." : "Install bubblewrap." };
  }
  const { code, stderr } = await attempt(program, trial);
  if (code === 0) return { program };
  const isAppArmor =
    /uid map|RTM_NEWADDR/.test(stderr) ||
    peekAt("/proc/sys/kernel/apparmor_restrict_unprivileged_userns").startsWith("1");
  return {
    missing: `${name} does not work here: ${oneLine(stderr, 200)}`,
    remedy: isAppArmor ? APPARMOR : "Run errand outside any other sandbox. On Linux, allow user namespaces.",
  };
}

/** Whether an agent can start a sandbox of its own inside this one. macOS forbids that, and so does Ubuntu's profile. */
export async function canNest(program: string): Promise<boolean> {
  if (program.endsWith("sandbox-exec")) return false;
  return (
    (await attempt(program, [...WHOLE_MACHINE, program, ...WHOLE_MACHINE, "--unshare-user", "--unshare-net"])).code ===
    0
  );
}

function attempt(program: string, args: string[]): Promise<Captured> {
  return capture(program, [...args, "/bin/sh", "-c", ":"], { cwd: "/", env: {}, timeoutMs: 10_000 });
}
