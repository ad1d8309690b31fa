import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const NOBODY = 65534;

/** Spawn options for the user that runs errand and the agents. It is never root: agents have guards against that. */
export const USER = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};

export const CHECKOUT = resolve(import.meta.dirname, "../..");

/**
 * A copy of the project that `USER` can read, with its bundles built: the checkout itself or,
 * if that lies somewhere like /root, links to its files. `dispose` removes those.
 */
export function prepareCheckout() {
  const canRead =
    spawnSync("sh", ["-c", 'test -r "$1"', "sh", join(CHECKOUT, "package.json")], { ...USER, cwd: "/" }).status === 0;
  const root = canRead ? CHECKOUT : mkdtempSync(join(tmpdir(), "errand-checkout-"));
  if (!canRead) {
    chmodSync(root, 0o755);
    const copy = (flags, names) => spawnSync("cp", [flags, ...names, root], { cwd: CHECKOUT }).status === 0;
    copy("-a", [
      "package.json",
      "receipt.schema.json",
      "bin",
      "lib",
      "types",
      "skills",
      "gateway",
      "src",
      "scripts",
      "test",
    ]);
    // Hard links fail across file systems.
    if (!copy("-al", ["node_modules"])) copy("-a", ["node_modules"]);
  }
  execFileSync(process.execPath, [join(root, "bin/errand.cjs"), "--help"]);
  return { root, dispose: () => canRead || rmSync(root, { recursive: true }) };
}
