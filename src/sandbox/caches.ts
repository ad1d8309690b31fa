import { existsSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Env } from "../drivers/setup.ts";
import { listFolder, makeFolder } from "../system/files.ts";
import { isInside } from "../system/paths.ts";
import { peekAt } from "../system/user-text.ts";

/** Where a run sees its caches under bubblewrap. It is the same for all, since pnpm notes it in node_modules. */
export const SEEN_CACHES = "/tmp/.errand-caches";

/**
 * What the user has installed in their cache, which a run could not fetch again, and how deep in there each item lies.
 * The items stay readable, and a run may put its own beside them.
 */
const INSTALLED = {
  "ms-playwright": 1,
  Cypress: 1,
  "node-gyp": 1,
  "node/corepack": 3,
  "pypoetry/virtualenvs": 1,
  opencode: 0,
};

/** Makes the folder for a sandbox's own package caches. */
export function makeCaches(folder: string, env: Env): void {
  // Only once: a run that has been in there may have left links.
  if (existsSync(folder)) return;
  const home = env.HOME ?? homedir();
  const [cache, cargo] = [env.XDG_CACHE_HOME || join(home, ".cache"), env.CARGO_HOME || join(home, ".cargo")];
  makeFolder(folder);
  for (const [name, depth] of Object.entries(INSTALLED)) link(join(cache, name), join(folder, name), depth);
  for (const name of ["bin", "config.toml"]) link(join(cargo, name), join(folder, "cargo", name), 0);
}

function link(target: string, path: string, depth: number): void {
  if (depth > 0) {
    for (const name of listFolder(target)) link(join(target, name), join(path, name), depth - 1);
  } else if (existsSync(target)) {
    makeFolder(dirname(path));
    symlinkSync(target, path);
  }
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
    POETRY_CACHE_DIR: "pypoetry",
    CARGO_HOME: "cargo",
    GOPATH: "go",
    GOMODCACHE: "go/pkg/mod",
    GOCACHE: "go-build",
  };
  return {
    ...Object.fromEntries(Object.entries(places).map(([name, place]) => [name, join(folder, place)])),
    // A project that uses Plug'n'Play runs its packages from the cache, so they must outlast the run.
    YARN_ENABLE_GLOBAL_CACHE: "false",
  };
}

/** The store outside `root` from which pnpm installed there. It refuses to go on with one at any other path. */
export function pnpmStoreOf(root: string): string | undefined {
  const store = /storeDir"?: "?(\/.*store)\/v\d+/.exec(peekAt(join(root, "node_modules", ".modules.yaml")))?.[1];
  return store && existsSync(store) && !isInside(store, root) ? store : undefined;
}
