#!/usr/bin/env node
import { existsSync, readFileSync } from "node:fs";
import module from "node:module";

const source = new URL("../src/", import.meta.url).href;
const checkout = new URL("../../lib/bundle.cjs", import.meta.url);

function stop(message, remedy) {
  console.error(`errand-gateway: ${message}\n  ${remedy}`);
  process.exit(127);
}

if (Number.parseInt(process.versions.node, 10) < 24)
  stop(`This is Node ${process.versions.node}.`, "The gateway needs Node 24 or later.");

// Stderr is for what an operator must act on, and stripping types is not that.
process.removeAllListeners("warning");
process.on("warning", (warning) => warning.name === "ExperimentalWarning" || console.error(warning));

module.registerHooks({
  // errand is an optional peer, because npm would fetch a required one from the registry, where that name is not ours.
  resolve(specifier, context, next) {
    if (specifier !== "errand") return next(specifier, context);
    try {
      return next(existsSync(checkout) ? new URL("index.js", checkout).href : specifier, context);
    } catch {
      stop("errand is not installed beside the gateway.", "Install both packages with one `npm install -g`.");
    }
  },
  // Node strips types by itself, but not under node_modules.
  load: (url, context, next) =>
    url.startsWith(source) && url.endsWith(".ts")
      ? {
          format: "module",
          shortCircuit: true,
          source: module.stripTypeScriptTypes(readFileSync(new URL(url), "utf8")),
        }
      : next(url, context),
});

await (await import("../src/cli/main.ts")).main(process.argv.slice(2));
