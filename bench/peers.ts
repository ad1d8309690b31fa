import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { CHECKOUT } from "../test/lab/checkout.ts";

export const PEERS = { acpx: "0.19.1" };

/** Installs the packed errand and its peers into the lab, outside the package. Returns their commands. */
export function installPeers(lab) {
  const prefix = join(lab.dir, "peers");
  const npm = (...args) =>
    execFileSync("npm", [...args, "--loglevel", "error"], { cwd: CHECKOUT, encoding: "utf8" }).trim();
  const packed = join(lab.dir, npm("pack", "--pack-destination", lab.dir));
  npm(
    "install",
    "--prefix",
    prefix,
    "--ignore-scripts",
    packed,
    ...Object.entries(PEERS).map(([name, version]) => `${name}@${version}`),
  );
  lab.own(prefix);
  return Object.fromEntries(
    ["errand", ...Object.keys(PEERS)].map((name) => [name, join(prefix, "node_modules/.bin", name)]),
  );
}
