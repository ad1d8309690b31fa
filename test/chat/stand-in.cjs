// A line-by-line stand-in for agy's own interface. It runs each line as a shell command, and logs as agy is reported to.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");

module.exports = function standIn({ help, calls }) {
  const args = process.argv.slice(2);
  if (args[0] === "--version") return console.log("1.5.10");
  if (args[0] === "--help") return console.error(help);
  const option = (flag) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);
  let conversation = option("--conversation");
  fs.appendFileSync(calls, `${JSON.stringify({ args, cwd: process.cwd(), pid: process.pid, parent: process.ppid })}\n`);

  process.on("SIGINT", () => console.log("interrupted"));
  process.stdout.on("resize", () => console.log(`columns=${process.stdout.columns}`));
  process.stdin.setEncoding("utf8").on("data", (text) => {
    const line = text.trim();
    if (line.startsWith("/quit")) process.exit(Number(line.slice(5)));
    if (line === "/new") conversation = undefined;
    if (!conversation) {
      conversation = crypto.randomUUID();
      fs.appendFileSync(option("--log-file"), `I0101 00:00:00.0 1 server.go:1] Created conversation ${conversation}\n`);
    }
    if (line !== "/new") spawnSync("sh", ["-c", line], { stdio: "inherit" });
    console.log(`done in ${conversation}`);
  });
  console.log("agy is ready");
};
