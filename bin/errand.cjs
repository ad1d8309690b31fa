#!/usr/bin/env node
const args = process.argv.slice(2);

// Hosts call this to see whether errand is there, so it loads nothing.
if (args.length === 1 && args[0] === "--version") {
  require("node:fs").writeSync(1, `${require("../package.json").version}\n`);
} else {
  try {
    require("../lib/bundle.cjs").load("cli").main(args);
  } catch (error) {
    const { code = "host_sandbox", message, remedy } = error;
    if (!remedy) throw error;
    if (args.includes("--json")) console.log(JSON.stringify({ error: { code, message, remedy } }));
    console.error(`errand: ${message}\n  ${remedy}`);
    process.exitCode = code === "disk_full" ? 1 : 127;
  }
}
