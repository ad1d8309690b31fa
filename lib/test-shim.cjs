// Stands in for `go test` and `cargo test`, which have no variable that would affect them alone.
// It runs the real one so that every test is named, and keeps a copy of the output in the folder ERRAND_RESULTS.
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const [tool, ...given] = process.argv.slice(2);
const { ERRAND_RESULTS: folder, ...env } = process.env;
const copy = path.join(folder, `${Date.now()}-${process.pid}.${tool}`);
const at = given.indexOf("test") + 1;
const wantsJson = given.some((word) => /^--?json$/.test(word));
const has = (flag) => given.includes(flag);
// cargo names no test when it is quiet, and runs no further target after a failure.
const added = tool === "go" ? (wantsJson ? [] : ["-json"]) : has("--no-fail-fast") ? [] : ["--no-fail-fast"];
const args = [...given.slice(0, at), ...added, ...given.slice(at)].filter((word) => !/^(-q|--quiet)$/.test(word));

fs.writeFileSync(copy, `${process.cwd()}\n`);
// One pipe, since cargo names each target on stderr and its tests on stdout.
const child = spawn("/bin/sh", ["-c", 'exec "$@" 2>&1', "sh", tool, ...args], {
  env,
  stdio: ["inherit", "pipe", "inherit"],
});
let partial = "";
child.stdout.setEncoding("utf8").on("data", (piece) => {
  fs.appendFileSync(copy, piece);
  if (tool !== "go" || wantsJson) return void process.stdout.write(piece);
  const lines = (partial + piece).split("\n");
  partial = lines.pop();
  process.stdout.write(lines.map(asText).join(""));
});
child.on("close", (code) => {
  process.exitCode = code ?? 1;
});

/** What `go test` would have printed, near enough: not the lines about tests that pass. */
function asText(line) {
  try {
    const { Output = "" } = JSON.parse(line);
    return /^\s*(=== |--- PASS)/.test(Output) ? "" : Output;
  } catch {
    return `${line}\n`;
  }
}
