#!/usr/bin/env node
const args = process.argv.slice(2);

// Hosts call this to see whether errand is there, so it loads nothing.
if (args.length === 1 && args[0] === "--version") {
  require("node:fs").writeSync(1, `${require("../package.json").version}\n`);
} else {
  try {
    require("../lib/bundle.cjs").load("cli").main(args);
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
