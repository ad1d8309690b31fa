import { existsSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Env } from "../drivers/setup.ts";
import { makeFolder } from "../system/files.ts";

/** Where a run sees its caches under bubblewrap. It is the same for all, since pnpm notes it in node_modules. */
export const SEEN_CACHES = "/tmp/.errand-caches";

/** Programs that the user has downloaded, which a run could not fetch again. They stay readable. */
const DOWNLOADED = ["ms-playwright", "Cypress", "opencode"];

/** Makes the folder for a sandbox's own package caches. */
export function makeCaches(folder: string, env: Env): void {
  // Only once: a run that has been in there may have left links.
  if (existsSync(folder)) return;
  const home = env.HOME ?? homedir();
  makeFolder(join(folder, "cargo"));
  const link = (target: string, name: string): void =>
    void (existsSync(target) && symlinkSync(target, join(folder, name)));
  for (const name of DOWNLOADED) link(join(env.XDG_CACHE_HOME || join(home, ".cache"), name), name);
  for (const name of ["bin", "config.toml"]) link(join(env.CARGO_HOME || join(home, ".cargo"), name), `cargo/${name}`);
}

/** The variables that send package managers to caches in `folder`. */
export function cacheVariables(folder: string): Record<string, string> {
  const places = {
    XDG_CACHE_HOME: "",
    npm_config_cache: "npm",
    PNPM_HOME: "pnpm",
    YARN_GLOBAL_FOLDER: "yarn-global",
    BUN_INSTALL_CACHE_DIR: "bun",
    PIP_CACHE_DIR: "pip",
    UV_CACHE_DIR: "uv",
    POETRY_CACHE_DIR: "poetry",
    CARGO_HOME: "cargo",
    GOPATH: "go",
    GOMODCACHE: "go/pkg/mod",
    GOCACHE: "go-build",
  };
  return Object.fromEntries(Object.entries(places).map(([name, place]) => [name, join(folder, place)]));
}
